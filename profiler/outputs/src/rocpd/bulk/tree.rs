//! A table's b-tree, which grows only at its right edge. That edge is all that is kept in memory.

use std::mem;

use super::pages::Pages;
use super::record::{put_varint, varint_len};

const LEAF: u8 = 13;
const INTERIOR: u8 = 5;
const PAGE_NUMBER: usize = 4;
const CELL_POINTER: usize = 2;
const LONGEST_INTERIOR_CELL: usize = CELL_POINTER + PAGE_NUMBER + 8;

/// A page that is being filled: pointers to its cells from the front, and the cells from the back.
#[derive(Clone)]
struct Node {
    bytes: Vec<u8>,
    cells: u16,
    front: usize,
    back: usize,
}

impl Node {
    fn new(kind: u8, size: usize) -> Self {
        let mut bytes = vec![0; size];
        bytes[0] = kind;
        Self {
            bytes,
            cells: 0,
            front: if kind == LEAF { 8 } else { 8 + PAGE_NUMBER },
            back: size,
        }
    }

    fn room(&self) -> usize {
        self.back - self.front
    }

    #[inline]
    fn add_cell(&mut self, len: usize) -> &mut [u8] {
        self.back -= len;
        self.bytes[self.front..][..CELL_POINTER].copy_from_slice(&(self.back as u16).to_be_bytes());
        self.front += CELL_POINTER;
        self.cells += 1;
        &mut self.bytes[self.back..][..len]
    }

    fn add_child(&mut self, Child { page, last_id }: Child) {
        let cell = self.add_cell(PAGE_NUMBER + varint_len(last_id));
        let (number, key) = cell.split_at_mut(PAGE_NUMBER);
        number.copy_from_slice(&page.to_be_bytes());
        put_varint(key, last_id);
    }

    /// `rightmost` is the last child of an interior page, which has no cell.
    fn save(&self, page: &mut [u8], rightmost: Option<u32>) {
        page.copy_from_slice(&self.bytes);
        page[3..5].copy_from_slice(&self.cells.to_be_bytes());
        page[5..7].copy_from_slice(&(self.back as u16).to_be_bytes());
        rightmost.inspect(|it| page[8..12].copy_from_slice(&it.to_be_bytes()));
    }
}

/// A page that is full.
#[derive(Clone, Copy)]
struct Child {
    page: u32,
    last_id: u64,
}

/// The rightmost interior page of one level. Its last child is the open page beneath it.
struct Branch {
    page: u32,
    node: Node,
    /// The child before that. It is not in `node` yet, since SQLite wants two children in every page.
    latest: Child,
}

pub struct Tree {
    /// The schema names it, so whichever page is on top has this number.
    root: u32,
    last_id: u64,
    leaf: Option<Node>,
    leaf_page: u32,
    /// From the bottom up.
    branches: Vec<Branch>,
}

impl Tree {
    pub fn new(root: u32) -> Self {
        Self {
            root,
            last_id: 0,
            leaf: None,
            leaf_page: root,
            branches: Vec::new(),
        }
    }

    #[inline]
    pub fn push(&mut self, record: &[u8], pages: &mut Pages) {
        let (id, total) = (self.last_id + 1, record.len() as u64);
        let (local, rest) = record.split_at(local_len(record.len(), pages.size));
        let (id_at, local_at) = (varint_len(total), varint_len(total) + varint_len(id));
        let len = local_at + local.len() + if rest.is_empty() { 0 } else { PAGE_NUMBER };
        if let Some(full) = self.leaf.take_if(|it| it.room() < CELL_POINTER + len) {
            self.close_leaf(&full, pages);
        }
        let leaf = self.leaf.get_or_insert_with(|| Node::new(LEAF, pages.size));
        let cell = leaf.add_cell(len);
        put_varint(&mut cell[..id_at], total);
        put_varint(&mut cell[id_at..local_at], id);
        cell[local_at..][..local.len()].copy_from_slice(local);
        if !rest.is_empty() {
            cell[len - PAGE_NUMBER..].copy_from_slice(&overflow(rest, pages).to_be_bytes());
        }
        self.last_id = id;
    }

    /// The page for a node that is full, and will have a parent.
    fn below_root(&self, page: u32, pages: &mut Pages) -> u32 {
        if page == self.root {
            pages.allocate()
        } else {
            page
        }
    }

    fn close_leaf(&mut self, leaf: &Node, pages: &mut Pages) {
        let (page, last_id) = (self.below_root(self.leaf_page, pages), self.last_id);
        leaf.save(pages.blank(page), None);
        self.leaf_page = pages.allocate();
        let mut closed = Child { page, last_id };
        for level in 0.. {
            let Some(branch) = self.branches.get_mut(level) else {
                let (page, node) = (self.root, Node::new(INTERIOR, pages.size));
                return self.branches.push(Branch {
                    page,
                    node,
                    latest: closed,
                });
            };
            let before = mem::replace(&mut branch.latest, closed);
            // `save` adds a cell for `latest`.
            if branch.node.room() >= 2 * LONGEST_INTERIOR_CELL {
                return branch.node.add_child(before);
            }
            let full = mem::replace(&mut branch.node, Node::new(INTERIOR, pages.size));
            let page = mem::replace(&mut branch.page, pages.allocate());
            closed = Child {
                page: self.below_root(page, pages),
                ..before
            };
            full.save(pages.blank(closed.page), Some(before.page));
        }
    }

    /// Makes the tree whole, with the pages that are still open.
    pub fn save(&self, pages: &mut Pages) {
        self.leaf
            .as_ref()
            .inspect(|it| it.save(pages.blank(self.leaf_page), None));
        let mut rightmost = self.leaf_page;
        for branch in &self.branches {
            let mut node = branch.node.clone();
            node.add_child(branch.latest);
            node.save(pages.blank(branch.page), Some(rightmost));
            rightmost = branch.page;
        }
    }
}

/// How much of a record stays in its leaf. The format leaves no choice.
#[inline]
fn local_len(record: usize, page: usize) -> usize {
    let (least, most) = ((page - 12) * 32 / 255 - 23, page - 35);
    if record <= most {
        return record;
    }
    let filling_the_last_page = least + (record - least) % (page - PAGE_NUMBER);
    if filling_the_last_page <= most {
        filling_the_last_page
    } else {
        least
    }
}

/// Stores `bytes` in a chain of pages, and returns the first.
#[cold]
fn overflow(bytes: &[u8], pages: &mut Pages) -> u32 {
    let pieces = bytes.chunks(pages.size - PAGE_NUMBER);
    let numbers: Vec<_> = pieces
        .clone()
        .map(|_| pages.allocate())
        .chain([0])
        .collect();
    for (piece, [number, next]) in pieces.zip(numbers.array_windows()) {
        let (link, room) = pages.blank(*number).split_at_mut(PAGE_NUMBER);
        link.copy_from_slice(&next.to_be_bytes());
        room[..piece.len()].copy_from_slice(piece);
    }
    numbers[0]
}
