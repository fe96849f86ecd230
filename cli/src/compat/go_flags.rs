//! Go's flag syntax, respelt so that clap can read it.

use clap::{Command, Parser, error::ErrorKind};

/// Logging flags of glog and klog, which are accepted and have no effect.
const LOG_VALUES: &[&str] = &[
    "v",
    "vmodule",
    "stderrthreshold",
    "log_dir",
    "log_file",
    "log_file_max_size",
    "log_backtrace_at",
];
const LOG_SWITCHES: &[&str] = &[
    "logtostderr",
    "alsologtostderr",
    "add_dir_header",
    "one_output",
    "skip_headers",
    "skip_log_headers",
];

/// Reads `T`'s long flags with one dash or two; the last repeat wins. Exits with 2 on a bad one.
pub fn parse<T: Parser>(arguments: &[String]) -> T {
    try_parse(arguments).unwrap_or_else(|error| error.exit())
}

fn try_parse<T: Parser>(arguments: &[String]) -> Result<T, clap::Error> {
    let mut command = T::command().no_binary_name(true).args_override_self(true);
    let respelt = respell(&mut command, arguments)?;
    T::from_arg_matches(&command.try_get_matches_from(respelt)?)
}

fn respell(command: &mut Command, arguments: &[String]) -> Result<Vec<String>, clap::Error> {
    let mut respelt = Vec::new();
    let mut arguments = arguments.iter();
    while let Some(argument) = arguments.next() {
        // Go would ignore all from a stray word on, flags included. Passing it on gets it refused.
        let Some(flag) = argument.strip_prefix("--").or_else(|| argument.strip_prefix('-')) else {
            respelt.push(argument.clone());
            continue;
        };
        let (name, value) = flag.split_once('=').map_or((flag, None), |(name, v)| (name, Some(v)));
        let known = command.get_arguments().find(|known| {
            known.get_long() == Some(name)
                || known.get_all_aliases().is_some_and(|all| all.contains(&name))
        });
        let long = format!("--{name}");
        let is_known = known.is_some();
        let takes_value = match known {
            Some(known) => known.get_action().takes_values(),
            None => LOG_VALUES.contains(&name),
        };
        if takes_value {
            let value = value.or_else(|| arguments.next().map(String::as_str));
            if is_known {
                respelt.push(value.map_or(long.clone(), |value| format!("{long}={value}")));
            }
        } else if is_known {
            respelt.retain(|earlier| *earlier != long);
            match value.unwrap_or("true") {
                "1" | "t" | "T" | "TRUE" | "true" | "True" => respelt.push(long),
                "0" | "f" | "F" | "FALSE" | "false" | "False" => {}
                other => {
                    let message = format!("-{name} takes true or false, not {other:?}");
                    return Err(command.error(ErrorKind::InvalidValue, message));
                }
            }
        } else if !LOG_SWITCHES.contains(&name) {
            respelt.push(if name == "h" { "--help".into() } else { long });
        }
    }
    Ok(respelt)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Debug, Parser, PartialEq)]
    struct Flags {
        #[arg(long)]
        size: Option<i32>,
        #[arg(long)]
        undo: bool,
    }

    fn read(line: &str) -> Option<Flags> {
        try_parse(&line.split(' ').map(String::from).collect::<Vec<_>>()).ok()
    }

    #[test]
    fn flags_read_as_in_go() {
        assert_eq!(
            read("-size 1 --size -2 -v 4 -logtostderr -undo"),
            Some(Flags { size: Some(-2), undo: true })
        );
        assert_eq!(read("-undo -undo=false -size=3"), Some(Flags { size: Some(3), undo: false }));
        for line in ["-undo false", "-undo=maybe", "-size", "-unknown"] {
            assert_eq!(read(line), None, "{line}");
        }
    }
}
