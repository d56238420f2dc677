//! Hides a view's type, as `into_any` does, for a quarter less WASM.
//!
//! For each type of view, `into_any` compiles every way to render it: streamed, suspended, hydrated
//! lazily, patched in place. Pages here render from a snapshot and never wait, so `erase` keeps three:
//! write, hydrate and build. An erased view that changes is replaced. Use `into_any` where it must be patched.

use leptos::{
    attr::{Attribute, any_attribute::AnyAttribute},
    prelude::*,
    tachys::{
        hydration::Cursor,
        view::{Position, PositionState},
    },
};
use web_sys::{Element, Node};

pub trait Erase {
    fn erase(self) -> AnyView;
}

impl<V: RenderHtml> Erase for V {
    fn erase(self) -> AnyView {
        Erased(Box::new(self.into_owned())).into_any()
    }
}

struct Erased(Box<dyn Drawable>);
struct Drawn(Box<dyn Mountable>);

trait Drawable: Send {
    fn write(self: Box<Self>, html: &mut String, position: &mut Position, escape: bool);
    fn adopt(self: Box<Self>, cursor: &Cursor, position: &PositionState) -> Drawn;
    fn draw(self: Box<Self>) -> Drawn;
}

impl<V: RenderHtml + 'static> Drawable for V {
    fn write(self: Box<Self>, html: &mut String, position: &mut Position, escape: bool) {
        if cfg!(feature = "ssr") {
            self.to_html_with_buf(html, position, escape, false, Vec::new());
        }
    }

    fn adopt(self: Box<Self>, cursor: &Cursor, position: &PositionState) -> Drawn {
        if cfg!(feature = "ssr") {
            only_in_browser()
        } else {
            Drawn(Box::new(self.hydrate::<true>(cursor, position)))
        }
    }

    fn draw(self: Box<Self>) -> Drawn {
        if cfg!(feature = "ssr") { only_in_browser() } else { Drawn(Box::new(self.build())) }
    }
}

fn only_in_browser() -> ! {
    unreachable!("the server has no DOM")
}

impl Render for Erased {
    type State = Drawn;

    fn build(self) -> Drawn {
        self.0.draw()
    }

    fn rebuild(self, old: &mut Drawn) {
        let mut new = self.0.draw();
        old.insert_before_this(&mut new);
        std::mem::replace(old, new).unmount();
    }
}

impl RenderHtml for Erased {
    type AsyncOutput = Self;
    type Owned = Self;

    const MIN_LENGTH: usize = 0;

    fn dry_resolve(&mut self) {}

    async fn resolve(self) -> Self {
        self
    }

    fn to_html_with_buf(
        self,
        html: &mut String,
        position: &mut Position,
        escape: bool,
        _: bool,
        _: Vec<AnyAttribute>,
    ) {
        self.0.write(html, position, escape);
    }

    fn hydrate<const FROM_SERVER: bool>(self, cursor: &Cursor, position: &PositionState) -> Drawn {
        self.0.adopt(cursor, position)
    }

    fn into_owned(self) -> Self {
        self
    }
}

/// Attributes cannot be spread onto an erased view.
impl AddAnyAttr for Erased {
    type Output<A: Attribute> = Self;

    fn add_any_attr<A: Attribute>(self, _: A) -> Self::Output<A> {
        self
    }
}

impl Mountable for Drawn {
    fn unmount(&mut self) {
        self.0.unmount();
    }

    fn mount(&mut self, parent: &Element, marker: Option<&Node>) {
        self.0.mount(parent, marker);
    }

    fn insert_before_this(&self, child: &mut dyn Mountable) -> bool {
        self.0.insert_before_this(child)
    }

    fn elements(&self) -> Vec<Element> {
        self.0.elements()
    }
}
