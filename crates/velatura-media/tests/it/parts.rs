//! The folder of an unfinished video. Windows is strict about files that are open, so this needs no ffmpeg.

use velatura_media::video::Parts;

#[test]
fn the_folder_is_locked_rewritten_and_removed() {
    let folder = tempfile::tempdir().unwrap();
    let (output, partial) = (folder.path().join("out.mp4"), folder.path().join("out.mp4.partial"));
    let parts = Parts::open(&output, "a first, longer job", false, false).unwrap();
    assert!(Parts::open(&output, "", false, true).err().unwrap().cause.contains("another render"));
    std::fs::write(partial.join("open.nut"), "").unwrap();
    drop(parts);
    assert_eq!(Parts::earlier_job(&output).unwrap(), "a first, longer job");

    let parts = Parts::open(&output, "a second", false, false).unwrap();
    std::fs::write(partial.join("open.nut"), "").unwrap();
    drop(parts);
    assert_eq!(Parts::earlier_job(&output).unwrap(), "a second");

    drop(Parts::open(&output, "a third", false, false).unwrap());
    assert!(!partial.exists());
}
