//! Names and documentation, reshaped for another language.

pub const KUBECONFIG_FORMS: &str = " It may also be a kubeconfig itself, as text or as a mapping.";
pub const TOKEN_FORMS: &str = " A function is called for one at the start of each operation, once a \
    minute after that, and when the server refuses a token.";

const WIDTH: usize = 96;

pub fn pascal_case(name: &str) -> String {
    let mut result = String::new();
    for word in name.split(['_', '-']) {
        let mut letters = word.chars();
        if let Some(first) = letters.next() {
            result.extend(first.to_uppercase());
        }
        result.extend(letters);
    }
    result
}

pub fn camel_case(name: &str) -> String {
    let (first, rest) = name.split_once('_').unwrap_or((name, ""));
    format!("{first}{}", pascal_case(rest))
}

/// Rust documentation without its examples and links, and with each paragraph on one line.
pub fn plain(docs: &str) -> String {
    let prose = docs.split("```").next().unwrap_or_default().trim();
    let mut pieces = prose.split("[`");
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let (name, rest) = piece.split_once("`]").unwrap_or((piece, ""));
        let after_target = rest.strip_prefix('(').and_then(|rest| rest.split_once(')'));
        text += &format!("`{name}`{}", after_target.map_or(rest, |(_, rest)| rest));
    }
    let unwrap = |paragraph: &str| paragraph.replace('\n', " ").replace(" - ", "\n- ");
    text.split("\n\n").map(unwrap).collect::<Vec<_>>().join("\n\n")
}

/// Breaks `text` into lines that start with `margin`. Those that carry a line on get `hang` too.
pub fn wrap(text: &str, margin: &str, hang: &str) -> String {
    let mut wrapped = String::new();
    for source in text.lines() {
        let mut line = margin.to_owned();
        for (index, word) in source.split(' ').enumerate() {
            if index > 0 && line.len() + word.len() > WIDTH {
                wrapped += &format!("{}\n", line.trim_end());
                line = format!("{margin}{hang}");
            }
            line += &format!("{word} ");
        }
        wrapped += &format!("{}\n", line.trim_end());
    }
    wrapped
}

/// A bracketed list: on one line if it fits, and otherwise with one item a line.
pub fn list(margin: &str, step: &str, open: &str, items: &[String], close: &str) -> String {
    let line = format!("{margin}{open}{}{close}\n", items.join(", "));
    if line.len() <= WIDTH || items.is_empty() {
        return line;
    }
    let lines: String = items.iter().map(|item| format!("{margin}{step}{item},\n")).collect();
    format!("{margin}{}\n{lines}{margin}{}\n", open.trim_end(), close.trim_start())
}
