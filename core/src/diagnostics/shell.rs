//! Quoting for the commands that messages suggest.

/// Quotes `word`, if need be, so that a POSIX shell reads it as one word.
#[doc(hidden)]
pub fn shell_word(word: &str) -> String {
    if word.chars().all(|c| c.is_ascii_alphanumeric() || "-./".contains(c)) {
        return word.into();
    }
    format!("'{}'", word.replace('\'', r"'\''"))
}

/// The same for a file's path, which no program then takes for a flag.
#[doc(hidden)]
pub fn shell_path(path: &str) -> String {
    shell_word(&path_operand(path))
}

/// `-` alone stands for stdin or stdout.
pub(crate) fn path_operand(path: &str) -> String {
    if path.starts_with('-') && path != "-" { format!("./{path}") } else { path.into() }
}

/// A command with a pool's name in place of the word `{pool}`. A name that begins with a dash is
/// joined to its flag, or else goes last, after `--`.
pub(crate) fn naming_pool(command: &str, pool: &str) -> String {
    let word = shell_word(pool);
    let Some((before, after)) = command.split_once(" {pool}") else { return command.into() };
    let follows_flag = before.rsplit(' ').next().is_some_and(|last| last.starts_with("--"));
    match (pool.starts_with('-'), follows_flag) {
        (false, _) => format!("{before} {word}{after}"),
        (true, true) => format!("{before}={word}{after}"),
        (true, false) => format!("{before}{after} -- {word}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_with_a_dash_in_front_is_no_flag() {
        assert_eq!(naming_pool("delete {pool} --in X", "a"), "delete a --in X");
        assert_eq!(naming_pool("delete {pool} --in X", "--all"), "delete --in X -- --all");
        assert_eq!(naming_pool("delete --name {pool} -y", "-a b"), "delete --name='-a b' -y");
        assert_eq!(["-p.json", "-", "p"].map(shell_path), ["./-p.json", "-", "p"]);
    }
}
