//! A stand-in for Google's Billing Catalog, on loopback.

use std::{
    io::{BufRead, BufReader, Write},
    net::TcpListener,
    thread::{self, JoinHandle},
};

use serde_json::{Value, json};

/// The header with which Azure asks for a pause, here of two seconds.
const THROTTLED: &str = "x-ms-ratelimit-retailPrices-retry-after: 2\r\n";

/// An HTTP status and a body.
pub type Reply = (u16, Value);

/// Gives each reply in turn. Returns its URL, and a thread that ends with the heads of the requests.
pub fn serve(replies: Vec<Reply>) -> (String, JoinHandle<Vec<String>>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let endpoint = format!("http://{}", listener.local_addr().unwrap());
    let answer = move |(status, body): Reply| {
        let (socket, _) = listener.accept().unwrap();
        let head =
            BufReader::new(&socket).lines().map(Result::unwrap).take_while(|line| !line.is_empty());
        let head = Vec::from_iter(head).join("\n");
        let pause = if status == 429 { THROTTLED } else { "" };
        write!(&socket, "HTTP/1.1 {status} X\r\n{pause}connection: close\r\n\r\n{body}").unwrap();
        head
    };
    (endpoint, thread::spawn(|| replies.into_iter().map(answer).collect()))
}

/// A page with one SKU, which costs $1.25 an hour in the region `r1`.
pub fn page(description: &str, next_page_token: &str) -> Reply {
    page_in_unit(description, "h", next_page_token)
}

pub(crate) fn page_in_unit(description: &str, unit: &str, next_page_token: &str) -> Reply {
    let price = json!({ "units": "1", "nanos": 250_000_000 });
    let expression = json!({ "usageUnit": unit, "tieredRates": [{ "unitPrice": price }] });
    let sku = json!({
        "description": description,
        "serviceRegions": ["r1"],
        "pricingInfo": [{ "pricingExpression": expression }],
    });
    (200, json!({ "skus": [sku], "nextPageToken": next_page_token }))
}
