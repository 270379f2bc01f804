// The least that compiles without the target's standard library. rustc's releases differ in this.
#![feature(no_core, lang_items)]
#![no_core]
#![allow(internal_features)]

#[lang = "pointee_sized"]
pub trait PointeeSized {}
#[lang = "meta_sized"]
pub trait MetaSized: PointeeSized {}
#[lang = "sized"]
pub trait Sized: MetaSized {}
#[lang = "copy"]
pub trait Copy {}

impl Copy for u32 {}
impl Copy for f64 {}

#[no_mangle]
pub extern "C" fn probe(x: u32) -> u32 {
    x
}
