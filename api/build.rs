fn main() {
    // Only a release build holds the console's files.
    let is_release = std::env::var("PROFILE").is_ok_and(|profile| profile == "release");
    println!("cargo::rerun-if-changed={}", if is_release { "../console/dist" } else { "build.rs" });
}
