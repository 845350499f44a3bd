//! What every host runs of its own accord, and no user waits for.

use crate::base::text::regex;

/// Such units are enabled everywhere, and fail in a container or where their hardware is absent.
pub fn fails_on_healthy_hosts(unit: &str) -> bool {
    regex!(r"^(?:systemd-remount-fs|openipmi|openhpid|ipmievd|fwupd(?:-refresh)?|motd-news|dnf-makecache|kdump(?:-tools)?|mcelog|smartd|smartmontools)\.service$").is_match(unit)
}

/// They look for updates and news at their maker's, whom most data centres keep them from.
pub fn calls_its_maker(program: &str) -> bool {
    regex!(r"^(?:snapd|fwupd(?:mgr)?|(?:50-)?motd-news|apt-(?:daily|news)|esm-cache|ubuntu[-_](?:advantage|pro)|canonical-livepatch|pollinate|packagekit|dnf-makecache|rhsmcertd|insights-client)\b").is_match(program)
}

/// They gather figures, and miss a sensor or a tool on most hosts.
pub fn gathers_metrics(program: &str) -> bool {
    regex!(r"^(?:telegraf|collectd|\w+_exporter|(?:node|prometheus-[\w-]+)-exporter|metricbeat|netdata|pm(?:cd|logger|ie))\b").is_match(program)
}
