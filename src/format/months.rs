//! The names of the months in the locales that journalctl and `date` commonly run under.

use std::sync::LazyLock;

use foldhash::HashMap;

use crate::base::text;

/// Croatian is left out: three of its abbreviations mean other months in Polish and Czech.
macro_rules! abbreviations_of {
    ($($locale:ident)*) => { [$(pure_rust_locales::$locale::LC_TIME::ABMON),*] };
}

const LOCALES: &[&[&str]] = &abbreviations_of!(
    en_US de_DE de_AT fr_FR fr_CA es_ES es_MX ca_ES pt_BR pt_PT it_IT nl_NL sv_SE da_DK nb_NO fi_FI pl_PL cs_CZ sk_SK
    hu_HU ro_RO tr_TR el_GR ru_RU uk_UA bg_BG id_ID ja_JP zh_CN zh_TW ko_KR
);

/// What other releases of glibc print.
const OTHER_SPELLINGS: [(&str, u32); 4] = [("mrz", 3), ("avr", 4), ("avril", 4), ("май", 5)];

static MONTHS: LazyLock<HashMap<String, u32>> = LazyLock::new(|| {
    let numbered = LOCALES.iter().flat_map(|names| names.iter().copied().zip(1..));
    numbered.chain(OTHER_SPELLINGS).map(|(name, number)| (plain(name), number)).collect()
});

fn plain(name: &str) -> String {
    name.trim().trim_end_matches('.').to_lowercase()
}

/// From 1.
pub fn number(name: &[u8]) -> Option<u32> {
    MONTHS.get(&plain(&text::decode(name))).copied()
}

#[cfg(test)]
mod tests {
    #[test]
    fn no_two_locales_disagree_on_a_name() {
        for (name, month) in super::LOCALES.iter().flat_map(|names| names.iter().zip(1..)) {
            assert_eq!(super::number(name.as_bytes()), Some(month), "{name}");
        }
    }

    #[test]
    fn common_spellings_are_known() {
        for (name, month) in
            [("févr.", 2), ("Mär", 3), ("Okt", 10), ("dic", 12), ("мая", 5), ("10月", 10), ("2월", 2), ("paź", 10)]
        {
            assert_eq!(super::number(name.as_bytes()), Some(month), "{name}");
        }
    }
}
