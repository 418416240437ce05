//! The migrations are compiled in, and Cargo cannot tell by itself that one was added.

fn main() {
    println!("cargo:rerun-if-changed=../migrations");
}
