//! JSON-RPC messages, each after a header that gives its length.
//!
//! A message that cannot be read costs only itself: it is reported, and reading goes on at the next header.

use std::io::{self, BufRead, Read, Write};

use serde_json::{Value, json};

use crate::decode::LARGEST_FILE;

/// In lower case, since the names of headers have no case.
const LENGTH_HEADER: &str = "content-length:";
/// A document of the largest size fits, with its escapes.
const LARGEST_MESSAGE: u64 = 2 * LARGEST_FILE;

pub enum Message {
    Request(Request),
    Notification {
        method: String,
        params: Value,
    },
    /// The answer to a request of the server's. None of those needs one.
    Response,
    /// The editor is owed this failure, under the message's id or else null.
    Malformed {
        id: Value,
        failure: Failure,
    },
}

pub struct Request {
    pub id: Value,
    pub method: String,
    pub params: Value,
}

/// The protocol's codes for why a request has no result.
#[derive(Clone, Copy)]
pub enum Code {
    ParseError = -32700,
    InvalidRequest = -32600,
    MethodNotFound = -32601,
    InvalidParams = -32602,
    ServerNotInitialized = -32002,
    RequestCancelled = -32800,
    ContentModified = -32801,
}

pub struct Failure {
    code: Code,
    message: String,
}

impl Failure {
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        Self {
            code,
            message: message.into(),
        }
    }
}

/// The next message, or `None` at the end of the input.
pub fn read(input: &mut impl BufRead) -> io::Result<Option<Message>> {
    let Some(length) = read_header(input)? else {
        return Ok(None);
    };
    let mut body = Vec::new();
    input.take(length).read_to_end(&mut body)?;
    let message = match serde_json::from_str(&String::from_utf8_lossy(&body)) {
        Ok(message) => classify(message),
        Err(error) => Message::Malformed {
            id: Value::Null,
            failure: Failure::new(Code::ParseError, format!("this is not JSON: {error}")),
        },
    };
    Ok(Some(message))
}

/// Passes over the input up to the end of a header that gives a length, and returns that length.
fn read_header(input: &mut impl BufRead) -> io::Result<Option<u64>> {
    let mut length = None;
    loop {
        let mut line = Vec::new();
        if input.take(LARGEST_MESSAGE).read_until(b'\n', &mut line)? == 0 {
            return Ok(None);
        }
        let line = String::from_utf8_lossy(&line).to_ascii_lowercase();
        // The rest of a message that was longer than it claimed stands on the same line as the next header.
        if let Some((_, digits)) = line.rsplit_once(LENGTH_HEADER) {
            let given = digits.trim().parse().ok();
            length = given.filter(|length| *length <= LARGEST_MESSAGE);
        } else if line.trim().is_empty() && length.is_some() {
            return Ok(length);
        }
    }
}

fn classify(message: Value) -> Message {
    let Value::Object(mut fields) = message else {
        return invalid(Value::Null, "a message must be an object");
    };
    let params = fields.remove("params").unwrap_or_default();
    match (fields.remove("method"), fields.remove("id")) {
        (Some(Value::String(method)), None) => Message::Notification { method, params },
        (Some(Value::String(method)), Some(id @ (Value::Number(_) | Value::String(_)))) => {
            Message::Request(Request { id, method, params })
        }
        (Some(Value::String(_)), Some(_)) => {
            invalid(Value::Null, "an id must be a number or a string")
        }
        (None, _) if fields.contains_key("result") || fields.contains_key("error") => {
            Message::Response
        }
        (_, id) => invalid(id.unwrap_or_default(), "a request must name its method"),
    }
}

fn invalid(id: Value, why: &str) -> Message {
    Message::Malformed {
        id,
        failure: Failure::new(Code::InvalidRequest, why),
    }
}

pub fn respond(id: &Value, outcome: Result<Value, Failure>) -> io::Result<()> {
    send(match outcome {
        Ok(result) => json!({ "id": id, "result": result }),
        Err(Failure { code, message }) => {
            json!({ "id": id, "error": { "code": code as i32, "message": message } })
        }
    })
}

pub fn notify(method: &str, params: Value) -> io::Result<()> {
    send(json!({ "method": method, "params": params }))
}

pub fn request(id: u32, method: &str, params: Value) -> io::Result<()> {
    send(json!({ "id": id, "method": method, "params": params }))
}

fn send(mut message: Value) -> io::Result<()> {
    message["jsonrpc"] = "2.0".into();
    let body = message.to_string();
    let mut output = io::stdout().lock();
    write!(output, "Content-Length: {}\r\n\r\n{body}", body.len())?;
    output.flush()
}
