//! Splits a Rust file into the items that C sees.

use quote::{ToTokens, quote};
use syn::{
    Expr, ForeignItem, ForeignItemFn, ItemConst, ItemEnum, Lit, Type, Visibility, parse_quote,
};

use crate::Result;

/// One type, constant or function, as Rust source that cbindgen accepts.
pub struct Item {
    pub name: String,
    pub source: String,
}

impl Item {
    fn new(name: &syn::Ident, source: impl ToTokens) -> Self {
        Self {
            name: name.to_string(),
            source: source.into_token_stream().to_string(),
        }
    }
}

pub fn of(file: &syn::File) -> Result<Vec<Item>> {
    let mut items = Vec::new();
    let mut rest = file.items.iter().peekable();
    while let Some(item) = rest.next() {
        match item {
            syn::Item::Const(item) if is_public(&item.vis) => {
                let mut item = item.clone();
                if doc_lines(&item.attrs).any(|line| line.trim() == "```c") {
                    // The block replaces the value, which cbindgen may be unable to express.
                    (*item.ty, *item.expr) = (parse_quote!(u8), parse_quote!(0));
                }
                items.push(Item::new(&item.ident, &item));
            }
            syn::Item::Enum(item) if is_public(&item.vis) => {
                items.push(Item::new(&item.ident, item))
            }
            syn::Item::Struct(item) if is_public(&item.vis) => {
                items.push(Item::new(&item.ident, item))
            }
            syn::Item::Type(item) if is_public(&item.vis) => {
                items.push(Item::new(&item.ident, item))
            }
            syn::Item::Union(item) if is_public(&item.vis) => {
                items.push(Item::new(&item.ident, item))
            }
            syn::Item::ForeignMod(block) => {
                for item in &block.items {
                    if let ForeignItem::Fn(ForeignItemFn { attrs, sig, .. }) = item {
                        // cbindgen puts no attribute on a function that is only declared.
                        let definition = quote!(#(#attrs)* #[no_mangle] pub extern "C" #sig {});
                        items.push(Item::new(&sig.ident, definition));
                    }
                }
            }
            syn::Item::Macro(call) if is_enum_macro(&call.mac) => {
                let mut item: ItemEnum = call.mac.parse_body()?;
                while let Some(syn::Item::Const(alias)) = rest.next_if(|next| is_alias(next, &item))
                {
                    let ItemConst {
                        attrs, ident, expr, ..
                    } = alias;
                    item.variants.push(parse_quote!(#(#attrs)* #ident = #expr));
                }
                items.push(Item::new(&item.ident, quote!(#[repr(C)] #item)));
            }
            _ => {}
        }
    }
    Ok(items)
}

pub fn summary(file: &syn::File) -> String {
    let paragraph: String = doc_lines(&file.attrs)
        .take_while(|line| !line.is_empty())
        .collect();
    paragraph.trim().to_owned()
}

fn doc_lines(attributes: &[syn::Attribute]) -> impl Iterator<Item = String> {
    attributes.iter().filter_map(|attribute| {
        match &attribute.meta.require_name_value().ok()?.value {
            Expr::Lit(syn::ExprLit {
                lit: Lit::Str(line),
                ..
            }) => Some(line.value()),
            _ => None,
        }
    })
}

fn is_public(visibility: &Visibility) -> bool {
    matches!(visibility, Visibility::Public(_))
}

fn is_enum_macro(call: &syn::Macro) -> bool {
    call.path.is_ident("c_enum") || call.path.is_ident("open_enum")
}

fn is_alias(item: &syn::Item, of: &ItemEnum) -> bool {
    matches!(item, syn::Item::Const(constant)
        if matches!(&*constant.ty, Type::Path(ty) if ty.path.is_ident(&of.ident)))
}
