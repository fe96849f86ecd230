//! Options, as the command line writes them.

use poolwright_core::{
    Text,
    steps::{Form, Mention},
    text::shell_word,
};

pub fn as_flag(Mention { flag, form, .. }: &Mention) -> String {
    match form {
        // The shell does nothing with `=` in an argument.
        Form::Item(item) if !shell_word(&item.replace('=', "")).starts_with('\'') => {
            format!("{flag} {item}")
        }
        Form::Item(item) => format!("{flag} {}", shell_word(item)),
        Form::Switch | Form::Value | Form::Files => flag.clone(),
    }
}

pub fn with_flags(text: &Text) -> String {
    text.spelt(as_flag)
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;
    use poolwright_core::steps::options::{ALL, ALLOW};

    use super::*;

    fn flags(command: &clap::Command) -> Vec<String> {
        let long = command.get_arguments().filter_map(|it| Some(format!("--{}", it.get_long()?)));
        let short = command.get_arguments().filter_map(|it| Some(format!("-{}", it.get_short()?)));
        long.chain(short).chain(command.get_subcommands().flat_map(flags)).collect()
    }

    #[test]
    fn every_option_that_help_may_mention_is_a_flag() {
        let known = flags(&crate::cli::Cli::command());
        let mentioned = ALL.iter().map(|option| as_flag(&(*option).into()));
        let is_known = |flag: &String| known.iter().any(|it| flag.split(' ').next() == Some(it));
        assert_eq!(Vec::from_iter(mentioned.filter(|flag| !is_known(flag))), [""; 0]);
    }

    #[test]
    fn a_value_is_quoted_only_if_the_shell_would_act_on_it() {
        assert_eq!(as_flag(&ALLOW.with("bare-pod=shop/debug")), "--allow bare-pod=shop/debug");
        assert_eq!(as_flag(&ALLOW.with("a=$(b)")), "--allow 'a=$(b)'");
    }
}
