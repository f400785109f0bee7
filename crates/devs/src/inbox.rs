//! The letters that wait for a model that runs ahead, and putting them in order of time.

use crate::Time;
use crate::bag::Letter;

/// Letters and their times. Those of one instant are in the order sent.
pub(crate) type Inbox<M> = Vec<(Time, Letter<M>)>;

/// An inbox while its letters are served. They stay where they are, and only keys are sorted.
pub(crate) struct Ordered<M> {
    letters: Inbox<M>,
    /// The time into the window above, and the place in `letters` below. Later letters count as at the window's end,
    /// and so does a last key that stands for none.
    keys: Vec<u64>,
    place_bits: u32,
}

impl<M> Ordered<M> {
    pub fn new() -> Ordered<M> {
        Ordered { letters: Vec::new(), keys: Vec::new(), place_bits: 0 }
    }

    /// Takes over an inbox for a window, which it shortens if the keys cannot span it.
    pub fn take(&mut self, inbox: &mut Inbox<M>, from: Time, until: &mut Time) -> Cursor<'_, M> {
        std::mem::swap(&mut self.letters, inbox);
        let place_bits = usize::BITS - self.letters.len().leading_zeros();
        let span = (*until - from).as_ps().min(u64::MAX >> place_bits);
        (self.place_bits, *until) = (place_bits, from + Time::ps(span));
        let key =
            |(place, (time, _)): (usize, &(Time, _))| (*time - from).as_ps().min(span) << place_bits | place as u64;
        self.keys.clear();
        self.keys.extend(self.letters.iter().enumerate().map(key));
        self.keys.sort();
        self.keys.push(span << place_bits);
        let mut cursor =
            Cursor { letters: &self.letters, key: 0, later: self.keys.iter(), place_bits, from, time: from };
        cursor.advance();
        cursor
    }

    /// Returns the last letters, which were not served, to the inbox.
    pub fn put_back(&mut self, left: usize, inbox: &mut Inbox<M>) {
        self.keys.pop();
        let first = self.keys.len() - left;
        let places = &mut self.keys[first..];
        places.iter_mut().for_each(|key| *key &= (1 << self.place_bits) - 1);
        places.sort_unstable();
        for (kept, &place) in places.iter().enumerate() {
            self.letters.swap(kept, place as usize);
        }
        self.letters.truncate(left);
        std::mem::swap(&mut self.letters, inbox);
    }
}

/// Goes through an inbox in order of time.
pub(crate) struct Cursor<'a, M> {
    letters: &'a [(Time, Letter<M>)],
    /// Of the next letter.
    key: u64,
    time: Time,
    later: std::slice::Iter<'a, u64>,
    place_bits: u32,
    from: Time,
}

impl<M> Clone for Cursor<'_, M> {
    fn clone(&self) -> Self {
        Cursor { later: self.later.clone(), ..*self }
    }
}

impl<'a, M> Cursor<'a, M> {
    /// The time of the next letter, or else the end of the window.
    #[inline(always)]
    pub fn time(&self) -> Time {
        self.time
    }

    /// The next letter, which must be in the window.
    #[inline(always)]
    pub fn take(&mut self) -> &'a Letter<M> {
        let place = self.key & ((1 << self.place_bits) - 1);
        self.advance();
        &self.letters[place as usize].1
    }

    /// Whether the next letter is the only one of its instant.
    #[inline(always)]
    pub fn is_lone(&self) -> bool {
        self.later.as_slice().first().is_some_and(|&after| self.time_of(after) > self.time)
    }

    pub fn left(&self) -> usize {
        self.later.len()
    }

    #[inline(always)]
    fn advance(&mut self) {
        if let Some(&key) = self.later.next() {
            (self.key, self.time) = (key, self.time_of(key));
        }
    }

    #[inline(always)]
    fn time_of(&self, key: u64) -> Time {
        self.from + Time::ps(key >> self.place_bits)
    }
}
