//! Telling one failure of a workload from another, so that shrinking keeps the one that it started with.
//!
//! Two assertions can fail with the same words, so a panic is known by its place in the source. Only a panic hook is
//! told that place. The one here notes it for the threads that run seeds, and then calls the hook before it.

use std::cell::RefCell;
use std::panic;
use std::sync::Once;

use crate::error::describe_panic;

/// Where a failure comes from. It does not depend on the numbers in the failure's message.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Origin(String);

thread_local! {
    /// The description and the place of each panic in this thread's run. Other threads have none.
    static PANICS: RefCell<Option<Vec<(String, Origin)>>> = const { RefCell::new(None) };
}

/// Begins a run on this thread.
pub(super) fn watch_panics() {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let earlier = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            _ = PANICS.try_with(|panics| {
                if let Some((panics, place)) = panics.borrow_mut().as_mut().zip(panic.location()) {
                    panics.push((describe_panic(panic.payload()), Origin(place.to_string())));
                }
            });
            earlier(panic);
        }));
    });
    PANICS.set(Some(Vec::new()));
}

impl Origin {
    /// The place of the panic that `message` reports, or else the words of `message`.
    pub(super) fn of(message: &str) -> Self {
        let place = PANICS.with_borrow(|panics| {
            let panic = panics.iter().flatten().find(|(text, _)| message.ends_with(text));
            panic.map(|(_, place)| place.clone())
        });
        place.unwrap_or_else(|| Self(message.replace(|it: char| it.is_ascii_digit(), "")))
    }
}
