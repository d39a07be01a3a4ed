//! Commands and replies in the form that `/v1` gives them: the name stands apart, and the rest is an object.

use serde_json::{Value, json};
use strum::VariantNames;

use super::{Command, Reply};
use crate::cluster::MiniCluster;
use crate::error::{Result, error, listed};
use crate::schema::NodeId;

impl MiniCluster {
    /// Fails with `Unsupported` if there is no such command. An empty `body` stands for `{}`.
    pub(crate) async fn execute_json(&self, name: &str, body: &[u8]) -> Result<Reply> {
        match Command::from_json(name, body) {
            Ok(command) => self.execute(command).await,
            Err(error) if error.to_string().contains(NodeId::MALFORMED) => {
                Err(self.with_valid_nodes(error))
            }
            Err(error) => Err(error),
        }
    }
}

impl Command {
    fn from_json(name: &str, body: &[u8]) -> Result<Self> {
        if !Self::VARIANTS.contains(&name) {
            let known = listed(Self::VARIANTS);
            return Err(error!(Unsupported, "there is no command {name:?}; there are {known}"));
        }
        let fields: serde_json::Map<_, _> = match body.trim_ascii() {
            [] => Default::default(),
            body => serde_json::from_slice(body)
                .map_err(|cause| error!(InvalidInput, "the body is not a JSON object: {cause}"))?,
        };
        // Only a command without fields can be read from its name alone.
        match (serde_json::from_value(json!(name)), fields.keys().next()) {
            (Ok(command), None) => Ok(command),
            (Ok(_), Some(field)) => {
                Err(error!(InvalidInput, "{name}: unknown field `{field}`, there are no fields"))
            }
            (Err(_), _) => serde_path_to_error::deserialize(json!({ name: fields }))
                .map_err(|cause| error!(InvalidInput, "{cause}")),
        }
    }
}

impl Reply {
    /// The name of the variant, and its fields.
    pub(crate) fn to_json(&self) -> (String, Value) {
        let Value::Object(tagged) = json!(self) else { unreachable!("every variant has fields") };
        tagged.into_iter().next().expect("a variant has a name")
    }
}
