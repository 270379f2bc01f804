//! What a history can be asked. A file and a server take the same requests.

use serde::Serialize;
use serde::de::DeserializeOwned;

#[cfg(feature = "history")]
use super::database::{self, Transaction};
use super::evidence::Answer;
use super::health::{FlakyTest, FlakyTests, Health, HealthQuery, TestRun, TimelineQuery};
use super::protocol::{OnMain, Query};
use super::steering::{Forget, ForgottenRun, Quarantine, Unquarantine};

/// A server wants its token for a write.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Read,
    Write,
}

/// The body of one of the server's routes.
pub trait Request: Serialize + DeserializeOwned {
    type Answer: Serialize + DeserializeOwned;
    const ROUTE: &'static str;
    const ACCESS: Access;

    #[cfg(feature = "history")]
    fn answer(&self, transaction: &Transaction<'_>) -> database::Result<Self::Answer>;
}

macro_rules! request {
    ($request:ty => $answer:ty, $route:literal, $access:ident, $method:ident) => {
        impl Request for $request {
            type Answer = $answer;
            const ROUTE: &'static str = $route;
            const ACCESS: Access = Access::$access;

            #[cfg(feature = "history")]
            fn answer(&self, transaction: &Transaction<'_>) -> database::Result<$answer> {
                transaction.$method(self)
            }
        }
    };
}

request!(OnMain => Vec<String>, "/v2/on_main", Read, on_main);
request!(Query => Answer, "/v2/evidence", Read, evidence);
request!(HealthQuery => Health, "/v2/health", Read, health);
request!(FlakyTests => Vec<FlakyTest>, "/flaky_tests", Read, flaky_tests);
request!(TimelineQuery => Vec<TestRun>, "/v2/timeline", Read, timeline);
request!(Quarantine => Quarantine, "/v2/quarantine", Write, quarantine);
request!(Unquarantine => Vec<Quarantine>, "/v2/unquarantine", Write, unquarantine);
request!(Forget => Vec<ForgottenRun>, "/v2/forget", Write, forget);
