//! Settings that keep healthy pods from reaching each other: selectors, ports and addresses that lead nowhere.

use super::{Cluster, Finding, Trouble};
use crate::base::text::regex;
use crate::extract::addresses;
use crate::model::object::{KubernetesEvent, Object, ObjectKind, ObjectName, Stated};

impl Cluster<'_> {
    pub(super) fn of_service(&self, service: &Object) -> Option<Finding> {
        let selector = service.selector.as_ref()?;
        let is_selected = |pod: &&Object| selector.value.iter().all(|label| pod.labels.contains(label));
        let selected: Vec<&Object> = self.pods_named_after(service).filter(is_selected).collect();
        let Some(endpoints) = service.has_endpoints.as_ref().filter(|has| !has.value) else {
            return wrong_port(service, &selected);
        };
        // Pods of the service's own name that are well, and yet not selected, show that the selector is at fault.
        let is_well = |pod: &Object| pod.containers.iter().all(|container| container.is_ready == Some(true));
        if selected.is_empty() && self.pods_named_after(service).any(is_well) {
            return Some(
                Finding::new(Trouble::SelectsNoPod, selector.at).saying(&selector.value.join(",")).giving_reason(),
            );
        }
        wrong_port(service, &selected).or(Some(Finding::new(Trouble::NoEndpoints, endpoints.at).suspected()))
    }

    /// Some controllers serve without ever publishing an address, so only a warning about it makes this a fault.
    pub(super) fn without_address(&self, object: &Object) -> Option<Finding> {
        let class = object.awaits_address.as_ref()?;
        let is_about_its_address = regex!(r"(?i-u)load[ -]?balancer|ingress ?class|allocat");
        let tells_why = |event: &KubernetesEvent| {
            is_about_its_address.is_match(&event.reason) || is_about_its_address.is_match(&event.message)
        };
        Some(match self.warning(object, tells_why) {
            Some(warning) => Finding::of_event(Trouble::NoAddress, warning),
            None => Finding::new(Trouble::NoAddress, class.at).with(&class.value).suspected(),
        })
    }

    /// The variables that name a service which does not exist, or a port which it does not have.
    pub(super) fn wrong_addresses(&self, pod: &Object) -> impl Iterator<Item = Finding> {
        let misdirected = move |variable: &Stated| {
            let called = addresses::called(&variable.value)
                .next()
                .filter(|called| !called.host.contains('.') && !called.is_local())?;
            let finding = |trouble| Finding::new(trouble, variable.at).saying(&variable.value).giving_reason();
            let Some(service) =
                self.state.object(&ObjectName::new(ObjectKind::Service, &called.host, pod.id.namespace.as_deref()))
            else {
                let knows_services =
                    self.state.all(ObjectKind::Service).any(|service| service.id.may_share_namespace(&pod.id));
                return knows_services.then(|| finding(Trouble::CallsNoService).with(&called.host).suspected());
            };
            let port = called.port.filter(|port| variable.value.contains(&format!(":{port}")))?.to_string();
            let is_closed =
                !service.is_headless && service.ports.iter().all(|open| open.port != port && open.target.value != port);
            Some(finding(Trouble::CallsWrongPort).with(&service.ports.first().filter(|_| is_closed)?.port))
        };
        pod.containers.iter().flat_map(|container| &container.addresses).filter_map(misdirected)
    }
}

/// A container may listen on any port, whatever it declares, so this is a suspicion even where none that it declares fits.
fn wrong_port(service: &Object, pods: &[&Object]) -> Option<Finding> {
    let containers = || pods.iter().flat_map(|pod| &pod.containers).filter(|container| !container.is_init);
    let declared: Vec<&str> = containers().flat_map(|container| &container.ports).map(String::as_str).collect();
    let is_number = |port: &str| port.parse::<u16>().is_ok();
    let is_wrong =
        service.ports.iter().all(|port| is_number(&port.target.value) && !declared.contains(&&*port.target.value));
    let (port, open) = service.ports.first().zip(declared.iter().find(|port| is_number(port))).filter(|_| is_wrong)?;
    Some(
        Finding::new(Trouble::UndeclaredPort, port.target.at)
            .with(format!("{}, not {open}", port.target.value))
            .giving_reason()
            .suspected(),
    )
}
