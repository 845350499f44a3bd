//! Opens the bundles of a command, and says what the user should know before trusting its answer.

use std::path::PathBuf;

use super::options::{General, Reader};
use super::terminal::Terminal;
use crate::base::error::{Error, Result};
use crate::base::stamp::{MINUTE, Micros};
use crate::base::text;
use crate::bundle::paths;
use crate::clock::Zone;
use crate::doubts;
use crate::format::UserFormats;
use crate::hints::miss;
use crate::hints::unknown_fields;
use crate::ingest::{Settings, Sieve};
use crate::knowledge::programs::Programs;
use crate::knowledge::rules::Rules;
use crate::query::condition::{Condition, TimeReader};
use crate::query::field::Extractors;
use crate::query::when::When;
use crate::query::{Catalog, Filter, Globs, Span};
use crate::view::View;

/// So many files are named in a message about them.
const NAMED_FILES: usize = 3;

/// Whether a search found anything.
pub enum Found {
    Yes,
    No,
}

pub struct Session {
    /// Never freed: the process is about to end, and a large index takes a while to take apart.
    pub catalog: &'static Catalog,
    pub filter: Filter,
    pub user_formats: UserFormats,
    zone: Zone,
}

impl Session {
    pub fn open(paths: &[PathBuf], reader: &Reader, general: &General, terminal: &mut Terminal) -> Result<Self> {
        Self::open_sifted(paths, reader, general, terminal, None)
    }

    pub fn open_sifted(
        paths: &[PathBuf],
        reader: &Reader,
        general: &General,
        terminal: &mut Terminal,
        sieve: Option<Sieve>,
    ) -> Result<Self> {
        // A broken rule file is an error for every command, and should not cost an indexing first.
        let (mut programs, mut user_formats) = (Programs::built_in().clone(), UserFormats::default());
        if !reader.rules.is_empty() {
            let rules = Rules::load(&reader.rules)?;
            (programs, user_formats) = (rules.programs, UserFormats::new(rules.formats));
        }
        conditions(reader, &|typed| typed.parse::<When>().map(|_| 0))?;
        let flags = reader.clock_flags();
        let catalog = &*Box::leak(Box::new(Catalog::open(
            paths,
            &Settings { programs, ..reader.settings(general, user_formats)? },
            &flags,
            sieve,
        )?));
        terminal.notices = Some(&catalog.notices);
        let damage = catalog.damage();
        crate::base::limits::DAMAGE_WARNINGS
            .front(&damage, &catalog.notices)
            .iter()
            .for_each(|line| terminal.warn(line));
        terminal.failed_strictly |= reader.strict && !damage.is_empty();
        refuse_unreadable(catalog)?;
        for trouble in catalog.bundles.iter().filter_map(|bundle| bundle.cache_trouble.as_ref()) {
            terminal.warn(&format!("the index is not kept, because the cache cannot be written: {trouble}"));
        }
        for glob in flags.unmatched(&catalog.sources) {
            terminal.warn(&format!("no host or file matches `{glob}`, so its clock flag has no effect"));
        }
        let mut session =
            Self { catalog, filter: filter_by_name(reader), zone: reader.display_tz.clone(), user_formats };
        session.filter.time = session.time_range(reader, terminal)?;
        session.add_conditions(reader, terminal)?;
        session.explain_coverage(terminal);
        Ok(session)
    }

    /// For a command that gives a verdict, which on no input at all would be a false all-clear.
    pub fn with_content(self) -> Result<Self> {
        if self.catalog.sources.iter().any(|source| source.member.skipped.is_none()) {
            return Ok(self);
        }
        let bundles = text::listed(self.catalog.bundles.iter().map(|bundle| &bundle.label), NAMED_FILES);
        Err(Error::message(format!("{bundles}: there is nothing to examine; every file in it is empty or no text")))
    }

    pub fn view(&self, redacts: bool) -> View<'static> {
        View { catalog: self.catalog, zone: self.zone.clone(), redacts, extractors: self.filter.extractors.clone() }
    }

    fn add_conditions(&mut self, reader: &Reader, terminal: &mut Terminal) -> Result<()> {
        let resolve = |typed: &str| {
            let span = typed.parse::<When>()?.resolve(self.catalog, &self.filter);
            span.map(|span| span.first).map_err(|error| error.to_string())
        };
        let Some(condition) = conditions(reader, &resolve)? else { return Ok(()) };
        let unknown = unknown_fields::explain(self.catalog, &self.filter, &condition.fields())?;
        unknown.iter().for_each(|sentence| terminal.warn(sentence));
        self.filter.condition = Some(condition.into());
        Ok(())
    }

    fn time_range(&self, reader: &Reader, terminal: &mut Terminal) -> Result<Option<Span>> {
        let resolve =
            |when: &Option<When>| when.as_ref().map(|when| when.resolve(self.catalog, &self.filter)).transpose();
        let window = reader.window.unwrap_or(5 * MINUTE).abs();
        let around = resolve(&reader.around)?.map(|span| span.widened(window, window));
        let since = around.or(resolve(&reader.since)?).map(|span| span.first);
        let until = around.or(resolve(&reader.until)?).map(|span| span.last);
        if since.zip(until).is_some_and(|(since, until)| since > until) {
            return Err(Error::message("--since is later than --until"));
        }
        let shown = |time: Option<Micros>, open: &str| time.map_or(open.to_owned(), |time| self.zone.millis(time));
        Ok(since.or(until).map(|_| {
            terminal.note(&format!(
                "showing records from {} to {}",
                shown(since, "the start"),
                shown(until, "the end")
            ));
            Span { first: since.unwrap_or(Micros::MIN / 2), last: until.unwrap_or(Micros::MAX / 2) }
        }))
    }

    fn explain_coverage(&self, terminal: &mut Terminal) {
        let catalog = self.catalog;
        doubts::assumptions(catalog, &self.filter).iter().for_each(|line| terminal.note(line));
        for (number, bundle) in catalog.bundles.iter().enumerate().filter(|(_, bundle)| !bundle.is_sifted) {
            let mut sources = catalog.sources.iter().filter(|source| source.bundle == number);
            if sources.all(|source| source.member.blocks.iter().all(|block| block.ranges.iter().next().is_none())) {
                terminal
                    .note(&format!("{} holds no log lines with a time; grep can still search its text", bundle.label));
            }
        }
        let misread = catalog.selected(&self.filter).filter(|(_, source)| source.member.is_other_encoding);
        match text::listed(misread.map(|(_, source)| catalog.name(source)), NAMED_FILES) {
            files if files.is_empty() => {}
            files => terminal
                .note(&format!("{files}: bytes that are not UTF-8 are read as �; iconv converts another encoding")),
        }
        if catalog.selected(&self.filter).next().is_none() && !catalog.sources.is_empty() {
            terminal.note("no file passes the filters; `logbraid sources` without them lists the names to match");
        }
    }

    /// Says that nothing was found, and why that may be.
    pub fn miss(&self, sought: &str, terminal: &mut Terminal) -> Result<Found> {
        terminal.note(&format!("nothing matches {}", text::shorten(sought, 200)));
        miss::explain(self.catalog, &self.filter, sought, &self.zone)?.iter().for_each(|line| terminal.note(line));
        Ok(Found::No)
    }

    pub fn warn_of_clocks(&self, terminal: &mut Terminal) -> Result<()> {
        self.checking_clocks(terminal, || Ok(()))
    }

    /// Does the work of a command, and meanwhile looks for clocks that disagree.
    pub fn checking_clocks<T: Send>(
        &self,
        terminal: &mut Terminal,
        work: impl FnOnce() -> Result<T> + Send,
    ) -> Result<T> {
        let (done, doubts) = rayon::join(work, || doubts::about_clocks(self.catalog, &self.filter));
        doubts?.iter().for_each(|doubt| terminal.warn(doubt));
        done
    }
}

pub fn conditions(reader: &Reader, read_time: TimeReader) -> Result<Option<Condition>> {
    let parse =
        |typed: &String| Condition::parse(typed, read_time).map_err(|what| Error::message(format!("--where: {what}")));
    let all: Vec<Condition> = reader.conditions.iter().map(parse).collect::<Result<_>>()?;
    Ok((!all.is_empty()).then_some(Condition::All(all)))
}

fn filter_by_name(reader: &Reader) -> Filter {
    Filter {
        time: None,
        level: reader.level,
        bundles: Globs(reader.bundle_globs.clone()),
        hosts: Globs(reader.host.clone()),
        services: Globs(reader.service.clone()),
        sources: Globs(reader.source.clone()),
        namespaces: Globs(reader.namespace.clone()),
        pods: Globs(reader.pod.clone()),
        condition: None,
        extractors: Extractors::new(&reader.extract),
        keeps_duplicates: reader.duplicates,
        is_for_own_fields: false,
    }
}

/// A file of which nothing at all could be read is an error, not an empty answer.
fn refuse_unreadable(catalog: &Catalog) -> Result<()> {
    for (number, bundle) in catalog.bundles.iter().enumerate() {
        let [unit] = &bundle.units[..] else { continue };
        let own: Vec<_> = catalog.sources.iter().filter(|source| source.bundle == number).take(2).collect();
        let is_the_file = |path: &str| *path == *unit.name && paths::file_name(&bundle.label) == path;
        let is_false_archive = paths::is_named_as_archive(&unit.name) && !unit.damage.is_empty();
        let cause = match own[..] {
            [only] if !is_the_file(&only.path) || only.member.skipped.is_none() && !is_false_archive => continue,
            [] | [_] if !unit.damage.is_empty() => &unit.damage[0].what,
            [only] if only.member.skipped.as_deref() == Some(crate::store::manifest::SKIPPED_AS_BINARY) => {
                "it is neither text nor an archive or journal that logbraid knows"
            }
            _ => continue,
        };
        return Err(Error::message(format!("{}: nothing in it can be read: {cause}", bundle.label)));
    }
    Ok(())
}
