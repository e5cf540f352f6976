//! What belongs to sources that are not open, until they are again.

use crate::options::Origin;

pub struct Kept<T>(Vec<(Origin, T)>);

impl<T> Default for Kept<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

/// A file is known by its name. In a browser, its bytes are not held on to.
fn key(origin: &Origin) -> Origin {
    match origin {
        Origin::File(file) => Origin::File((&file.path).into()),
        other => other.clone(),
    }
}

impl<T> Kept<T> {
    pub fn put(&mut self, origin: &Origin, value: T) {
        self.take(origin);
        self.0.push((key(origin), value));
    }

    pub fn take(&mut self, origin: &Origin) -> Option<T> {
        let wanted = key(origin);
        let index = self.0.iter().position(|(known, _)| *known == wanted)?;
        Some(self.0.remove(index).1)
    }

    pub fn iter(&self) -> impl Iterator<Item = &(Origin, T)> {
        self.0.iter()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::options::File;
    use std::sync::Arc;

    #[test]
    fn each_source_gets_its_own_back_and_no_file_is_held() {
        let (mut kept, bytes) = (Kept::default(), Arc::new(vec![1]));
        kept.put(&Origin::Scene("ink".into()), "old shader");
        kept.put(&Origin::Scene("ink".into()), "shader");
        kept.put(&Origin::File(File { bytes: Some(bytes.clone()), .."ink".into() }), "mask");
        assert_eq!(Arc::strong_count(&bytes), 1);
        assert_eq!(kept.take(&Origin::Sample), None);
        assert_eq!(kept.take(&Origin::Scene("ink".into())), Some("shader"));
        assert_eq!(kept.take(&Origin::File("ink".into())), Some("mask"));
        assert_eq!(kept.iter().count(), 0);
    }
}
