//! What differs between systems: long paths, and outputs that are open elsewhere.

use crate::user::User;

#[test]
fn paths_may_be_longer_than_260_characters() {
    let user = User::new();
    let folder = ["a-folder-with-a-name-of-forty-characters"; 8].join("/");
    user.put_photo(&format!("{folder}/фото.png"));
    for flags in ["", "--overwrite"] {
        user.render(0, &format!("{folder}/фото.png -o {folder}/done/out.png {flags}"));
    }
    assert_eq!(user.names(&format!("{folder}/done")), ["out.png"]);
}

#[cfg(windows)]
#[test]
fn an_output_that_another_program_holds_is_kept_and_the_cure_is_named() {
    use std::os::windows::fs::OpenOptionsExt;
    const FILE_SHARE_READ: u32 = 1;

    let user = User::new();
    user.put_photo("a.png");
    std::fs::write(user.path("out.png"), "old").unwrap();
    let viewer = std::fs::File::options().read(true).share_mode(FILE_SHARE_READ).open(user.path("out.png")).unwrap();
    user.render(1, "a.png -o out.png --overwrite").says(&["out.png", "open in another program"]);
    assert_eq!(std::fs::read(user.path("out.png")).unwrap(), b"old");
    assert_eq!(user.names("."), ["a.png", "out.png"]);
    drop(viewer);
    user.render(0, "a.png -o out.png --overwrite");
}

#[cfg(windows)]
#[test]
fn wildcards_are_expanded_where_no_shell_does_it() {
    let user = User::new();
    for name in ["a.png", "b.PNG", "c.jpg"] {
        user.put_photo(name);
    }
    user.render(0, "*.png -o done");
    assert_eq!(user.names("done").len(), 2);
}
