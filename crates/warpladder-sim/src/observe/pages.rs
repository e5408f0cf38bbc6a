//! A sparse array, so that a checker pays only for the memory that a kernel touches.

const PAGE: usize = 256;

pub(super) struct Pages<T>(Vec<Option<Box<[T; PAGE]>>>);

impl<T> Default for Pages<T> {
    fn default() -> Pages<T> {
        Pages(Vec::new())
    }
}

impl<T: Copy + Default> Pages<T> {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Every value that has been set, among defaults.
    pub fn values(&self) -> impl Iterator<Item = &T> {
        self.0.iter().flatten().flat_map(|page| page.iter())
    }

    #[inline(always)]
    pub fn get(&self, index: usize) -> T {
        match self.0.get(index / PAGE) {
            Some(Some(page)) => page[index % PAGE],
            _ => T::default(),
        }
    }

    #[inline(always)]
    pub fn set(&mut self, index: usize, value: T) {
        match self.0.get_mut(index / PAGE) {
            Some(Some(page)) => page[index % PAGE] = value,
            _ => self.set_on_new_page(index, value),
        }
    }

    #[cold]
    fn set_on_new_page(&mut self, index: usize, value: T) {
        if self.0.len() <= index / PAGE {
            self.0.resize_with(index / PAGE + 1, || None);
        }
        self.0[index / PAGE].insert(Box::new([T::default(); PAGE]))[index % PAGE] = value;
    }
}
