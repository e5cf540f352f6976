//! Steps back and forth through the states that something has been in.

const MOST_STEPS: usize = 200;

pub struct Undo<T> {
    earlier: Vec<T>,
    now: T,
    /// The next to be redone is last.
    later: Vec<T>,
}

impl<T: PartialEq> Undo<T> {
    pub fn new(now: T) -> Self {
        Self { earlier: Vec::new(), now, later: Vec::new() }
    }

    /// Makes a step of the change to `state`, if it is one.
    pub fn note(&mut self, state: T) {
        if state != self.now {
            self.earlier.push(std::mem::replace(&mut self.now, state));
            self.later.clear();
            self.forget_while(|earlier| earlier.len() > MOST_STEPS);
        }
    }

    /// Drops the oldest steps while they are too many.
    pub fn forget_while(&mut self, are_too_many: impl Fn(&[T]) -> bool) {
        while !self.earlier.is_empty() && are_too_many(&self.earlier) {
            self.earlier.remove(0);
        }
    }

    pub fn can_undo(&self) -> bool {
        !self.earlier.is_empty()
    }

    pub fn can_redo(&self) -> bool {
        !self.later.is_empty()
    }

    pub fn undo(&mut self) -> Option<&T> {
        let state = self.earlier.pop()?;
        self.later.push(std::mem::replace(&mut self.now, state));
        Some(&self.now)
    }

    pub fn redo(&mut self) -> Option<&T> {
        let state = self.later.pop()?;
        self.earlier.push(std::mem::replace(&mut self.now, state));
        Some(&self.now)
    }

    /// Changes every state, as if it had always been so. Steps that no longer change anything are dropped.
    pub fn rewrite(&mut self, change: impl Fn(&mut T)) {
        change(&mut self.now);
        for states in [&mut self.earlier, &mut self.later] {
            states.iter_mut().for_each(&change);
            states.dedup();
            states.pop_if(|nearest| *nearest == self.now);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn all_the_way_back<T: PartialEq + Clone>(undo: &mut Undo<T>) -> Vec<T> {
        std::iter::from_fn(|| undo.undo().cloned()).collect()
    }

    #[test]
    fn only_changes_are_steps_and_a_new_one_ends_redo() {
        let mut undo = Undo::new(0);
        [0, 1, 1, 2].into_iter().for_each(|state| undo.note(state));
        assert_eq!(all_the_way_back(&mut undo), [1, 0]);
        undo.note(0);
        assert_eq!(undo.redo(), Some(&1));
        undo.note(7);
        assert_eq!(undo.redo(), None);
        assert_eq!(all_the_way_back(&mut undo), [1, 0]);
    }

    #[test]
    fn the_oldest_steps_are_forgotten() {
        let mut undo = Undo::new(0);
        (1..=MOST_STEPS + 5).for_each(|state| undo.note(state));
        assert_eq!(all_the_way_back(&mut undo).last(), Some(&5));
    }

    #[test]
    fn a_rewrite_drops_the_steps_that_it_makes_empty() {
        let mut undo = Undo::new((0, 'a'));
        [(0, 'b'), (1, 'b'), (1, 'c'), (1, 'd'), (2, 'd')].into_iter().for_each(|state| undo.note(state));
        undo.undo();
        undo.rewrite(|state| state.1 = 'z');
        assert_eq!(undo.redo(), Some(&(2, 'z')));
        assert_eq!(all_the_way_back(&mut undo), [(1, 'z'), (0, 'z')]);
    }
}
