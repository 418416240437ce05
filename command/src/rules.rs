//! Where Waybill's plain, synchronous rules meet the `Aggregate` trait of the `eventually` crate.

use std::marker::PhantomData;

use domain::{Aggregate, IdOf, Rejection};
use futures_util::future::{self, BoxFuture};
use schema::Timestamp;

pub struct Rules<A>(PhantomData<A>);

impl<A> Default for Rules<A> {
    fn default() -> Self {
        Rules(PhantomData)
    }
}

impl<A: Aggregate> eventually::aggregate::Aggregate for Rules<A> {
    type Id = IdOf<A>;
    type State = Option<A>;
    type Event = (A::Event, Timestamp);
    type Command = (A::Command, Timestamp);
    type Error = Rejection;

    fn apply(state: Option<A>, (event, at): Self::Event) -> Result<Option<A>, Rejection> {
        Ok(A::fold(state, &event, at))
    }

    fn handle<'a, 's: 'a>(
        &'a self,
        _id: &'s Self::Id,
        state: &'s Option<A>,
        (command, now): Self::Command,
    ) -> BoxFuture<'a, Result<Option<Vec<Self::Event>>, Rejection>> {
        let decision = match state {
            Some(state) => state.decide(command, now),
            None => A::create(command, now),
        };
        let dated = |events: Vec<A::Event>| events.into_iter().map(|event| (event, now)).collect();
        Box::pin(future::ready(decision.map(|events| (!events.is_empty()).then(|| dated(events)))))
    }
}
