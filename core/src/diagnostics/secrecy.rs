//! Keeps credentials out of messages, when one is given where something else belongs.

/// What stands in a message for a value that is left out.
pub const WITHHELD: &str = "(a value that may be a credential)";

const SECRET_WORDS: [&str; 5] = ["token", "password", "secret", "key-data", "private key"];
/// Of letters and digits in a row. Names have shorter runs, apart from some in hexadecimal.
const SHORTEST_MIXED_CASE_KEY: usize = 16;
const SHORTEST_KEY: usize = 32;

/// Whether a value looks like a token, a key, a URL with a password, or a document that holds one.
pub fn may_be_credential(value: &str) -> bool {
    let is_document = value.contains(['\n', '{']) || value.contains("\\n") || value.contains(": ");
    let lower_case = value.to_lowercase();
    let is_long_key = |run: &str| run.len() >= SHORTEST_KEY && has(run, char::is_ascii_digit);
    is_document && SECRET_WORDS.iter().any(|word| lower_case.contains(word))
        || runs(value).any(is_long_key)
        || value.split_whitespace().any(is_plainly_secret)
}

/// The message, without any word or quoted value that may be a credential.
pub fn without_credentials(message: &str) -> String {
    let mut kept = String::new();
    let mut rest = message;
    while let Some((before, quoted, after)) = split_at_quotation(rest) {
        kept += before;
        kept += if may_be_credential(quoted) { WITHHELD } else { quoted };
        rest = after;
    }
    kept += rest;
    let words = kept.split_inclusive(char::is_whitespace);
    let shown = words.map(|word| match is_plainly_secret(word) {
        true => word.replace(word.trim_end(), WITHHELD),
        false => word.to_owned(),
    });
    shown.collect()
}

/// A narrower test, for words that may be our own or a server's, such as an image's digest.
fn is_plainly_secret(word: &str) -> bool {
    let is_mixed_case_key = |run: &str| {
        let classes = [char::is_ascii_digit, char::is_ascii_lowercase, char::is_ascii_uppercase];
        run.len() >= SHORTEST_MIXED_CASE_KEY && classes.into_iter().all(|class| has(run, class))
    };
    let authority = word.split_once("://").and_then(|(_, rest)| rest.split('/').next());
    authority.is_some_and(|authority| authority.contains('@')) || runs(word).any(is_mixed_case_key)
}

fn runs(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_alphanumeric())
}

fn has(text: &str, class: fn(&char) -> bool) -> bool {
    text.chars().any(|c| class(&c))
}

/// Splits around the first text in double quotes or backticks. The middle keeps its marks.
fn split_at_quotation(text: &str) -> Option<(&str, &str, &str)> {
    let (before, rest) = text.split_at(text.find(['"', '`'])?);
    let mut characters = rest.char_indices();
    let (_, mark) = characters.next()?;
    while let Some((at, character)) = characters.next() {
        if character == mark {
            let (quoted, after) = rest.split_at(at + 1);
            return Some((before, quoted, after));
        }
        if character == '\\' {
            characters.next();
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_quoted_credential_is_withheld() {
        for value in [
            "users:\n- user:\n    token: abc",
            r#"{"user": {"password": "abc"}}"#,
            "-----BEGIN PRIVATE KEY-----\nabc",
            "eyJhbGciOiJSUzI1NiJ9.e30.abc",
            "31ada4fdadec460c809a9e56ceb75269",
            "http://me:abc@proxy",
        ] {
            let message = without_credentials(&format!("\"é\": {value:?} is not a `name`"));
            assert_eq!(message, format!("\"é\": {WITHHELD} is not a `name`"));
        }
    }

    #[test]
    fn names_stay() {
        for message in [
            r#"no context "arn:aws:eks:us-east-1:123456789012:cluster/token-service""#,
            r#""Standard_NC24ads_A100_v4" or "eks-spot-a2c4e6f8-1b3d-5f70-9a1c-3e5a7c9e1b3d""#,
            "`requiredDuringSchedulingIgnoredDuringExecution`, and an open \" mark\\",
            "denied: web@sha256:31ada4fdadec460c809a9e56ceb7526931ada4fdadec460c809a9e56ceb75269",
        ] {
            assert_eq!(without_credentials(message), message);
        }
    }
}
