//! One type for each kind of id, so that none can stand in for another.

use serde::{Deserialize, Serialize};

macro_rules! id_type {
    ($name:ident) => {
        #[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[cfg_attr(feature = "ssr", derive(utoipa::ToSchema))]
        #[serde(transparent)]
        pub struct $name(String);

        impl $name {
            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl AsRef<str> for $name {
            fn as_ref(&self) -> &str {
                &self.0
            }
        }

        impl From<String> for $name {
            fn from(text: String) -> Self {
                Self(text)
            }
        }

        impl From<&str> for $name {
            fn from(text: &str) -> Self {
                Self(text.to_owned())
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
                self.0.fmt(f)
            }
        }
    };
}

id_type!(ActionId);
id_type!(JobId);
id_type!(ProjectId);
id_type!(RunId);
id_type!(SessionId);

/// A job is the processes of one run, or of one start of an agent.
impl From<&RunId> for JobId {
    fn from(run: &RunId) -> Self {
        run.as_str().into()
    }
}

/// For a format that has an empty string in place of no action.
pub mod empty_when_none {
    use serde::{Deserialize, Deserializer, Serializer};

    use super::ActionId;

    pub fn serialize<S: Serializer>(id: &Option<ActionId>, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_str(id.as_ref().map_or("", ActionId::as_str))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Option<ActionId>, D::Error> {
        let text = String::deserialize(from)?;
        Ok((!text.is_empty()).then(|| text.into()))
    }
}
