//! Running a class of `examples/java`.

use std::process::Command;

use super::program::ROOT;

/// `folders` is the class path within Maven's `target`. The options make a JVM start sooner.
pub fn java(folders: [&str; 2], class: &str) -> Command {
    let path = folders.map(|folder| format!("{ROOT}/examples/java/target/{folder}")).join(":");
    let mut java = Command::new("java");
    java.args(["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData"]);
    java.args(["-Dstdin.encoding=UTF-8", "-Dstdout.encoding=UTF-8", "-cp", &path, class]);
    java
}

pub fn example(class: &str) -> Command {
    java(["classes", "lib/*"], class)
}
