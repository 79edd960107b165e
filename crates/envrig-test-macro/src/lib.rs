//! `#[test]` for the test programs that use `tests/runner`.

use proc_macro::TokenStream;

/// Keeps the function as it is, and adds it to the runner's list.
#[proc_macro_attribute]
pub fn test(_: TokenStream, mut function: TokenStream) -> TokenStream {
    let mut from_fn = function.clone().into_iter().skip_while(|token| token.to_string() != "fn");
    let name = from_fn.nth(1).expect("#[test] goes on a function");
    let mut entry: TokenStream = "crate::runner::register!".parse().unwrap();
    entry.extend([proc_macro::TokenTree::from(proc_macro::Group::new(proc_macro::Delimiter::Brace, name.into()))]);
    function.extend(entry);
    function
}
