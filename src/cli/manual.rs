//! Shell completions and the man page, both made from the argument definitions.

use std::io::{self, Write};

use clap::Command;
use clap_mangen::Man;

pub fn completions(mut program: Command, shell: clap_complete::Shell) -> Vec<u8> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut program, "logbraid", &mut script);
    script
}

/// One page for all commands, so that there is one file to install.
pub fn man_page(program: Command) -> io::Result<Vec<u8>> {
    let (overview, mut page) = (Man::new(program.clone()), Vec::new());
    overview.render_title(&mut page)?;
    overview.render_name_section(&mut page)?;
    overview.render_synopsis_section(&mut page)?;
    overview.render_description_section(&mut page)?;
    overview.render_options_section(&mut page)?;
    for command in program.get_subcommands() {
        let (man, mut own) =
            (Man::new(command.clone().bin_name(format!("logbraid {}", command.get_name()))), Vec::new());
        man.render_synopsis_section(&mut own)?;
        man.render_description_section(&mut own)?;
        man.render_options_section(&mut own)?;
        man.render_extra_section(&mut own)?;
        let as_subsections = String::from_utf8_lossy(&own).replace(".SH ", ".SS ").replace(".SS EXTRA", ".PP");
        write!(page, ".SH \"LOGBRAID {}\"\n{as_subsections}", command.get_name().to_uppercase())?;
    }
    Ok(page)
}
