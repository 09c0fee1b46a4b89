//! Listing a commit and reading its files.

use crate::base::limits::{DOCUMENT_BYTES, FILE_BYTES, HELD_BINARY_BYTES};
use crate::source::git::{Entry, EntryKind, Repository};

use super::world::{World, fails, isolated, noise};

fn fetch(world: &World) -> (Repository, Vec<Entry>) {
    let repository = world.open(&world.url());
    let entries = repository.list(&repository.resolve(None).unwrap()).unwrap();
    (repository, entries)
}

/// Commits files that no checkout needs to be able to hold, in `git fast-import`'s notation.
fn import(world: &World, files: &str) {
    world.git("init -q ../kit");
    let header = "commit refs/heads/main\ncommitter t <t@example.invalid> 1 +0000\ndata 0\n";
    world.upstream_fed("fast-import --quiet", &format!("{header}{files}"));
}

#[test]
fn every_kind_of_entry_is_listed_with_its_raw_path() {
    isolated(|world| {
        let deep = "folder/".repeat(40) + "file";
        let module = "1".repeat(40);
        import(
            world,
            &format!(
                "M 644 inline \"a b/\\377\\t\\n\"\ndata 0\nM 755 inline b.sh\ndata 2\nhi\n\
                 M 120000 inline c\ndata 4\nb.sh\nM 160000 {module} d\nM 644 inline {deep}\ndata 2\nhi\n"
            ),
        );
        let (repository, entries) = fetch(world);
        let listed: Vec<_> = entries.iter().map(|it| (&it.path[..], it.kind, it.size)).collect();
        let expected = [
            (&b"a b/\xff\t\n"[..], EntryKind::File, 0),
            (b"b.sh", EntryKind::Executable, 2),
            (b"c", EntryKind::Link, 4),
            (b"d", EntryKind::Submodule, 0),
            (deep.as_bytes(), EntryKind::File, 2),
        ];
        assert_eq!(listed, expected);

        let blobs = repository.read(&[4, 2, 1, 0, 4].map(|index| &entries[index])).unwrap();
        let read: Vec<_> =
            blobs.iter().map(|it| (it.text().unwrap(), it.version.executable)).collect();
        assert_eq!(
            read,
            [("hi", false), ("b.sh", false), ("hi", true), ("", false), ("hi", false)]
        );
        assert!(repository.read(&[]).unwrap().is_empty());
        fails(repository.read(&[&entries[3]]), "`d` is a submodule");
    });
}

#[test]
fn neither_filters_nor_line_ending_settings_change_the_bytes() {
    isolated(|world| {
        let files = [
            &b"version https://git-lfs.github.com/spec/v1\n"[..],
            b"$Id$\n",
            b"a\r\nb",
            b"\0\xff\n",
        ];
        for (index, bytes) in files.iter().enumerate() {
            world.write(&format!("../kit/{index}"), bytes);
        }
        world.write("../kit/.gitattributes", "0 filter=lfs\n1 ident eol=crlf export-ignore\n");
        world.publish("1");
        world.configure("[core]\nautocrlf = true");
        world.configure("[filter \"lfs\"]\nprocess = no-such-program\nrequired = true");
        let (repository, entries) = fetch(world);
        let blobs = repository.read(&entries[1..5].iter().collect::<Vec<_>>()).unwrap();
        assert_eq!(blobs.iter().map(|blob| blob.bytes().unwrap()).collect::<Vec<_>>(), files);
    });
}

#[test]
fn a_large_file_stays_on_disk() {
    isolated(|world| {
        let bytes = noise(4099).repeat(1024);
        world.write("../kit/a", &bytes);
        world.write("../kit/b", &bytes[..usize::try_from(HELD_BINARY_BYTES).unwrap()]);
        world.publish("1");
        let (repository, entries) = fetch(world);
        for _ in 0..2 {
            let blobs = repository.read(&entries.iter().collect::<Vec<_>>()).unwrap();
            assert!(blobs[0].bytes().is_none() && blobs[1].bytes().is_some());
            let mut copy = Vec::new();
            blobs[0].write_to(&mut copy).unwrap();
            assert!(copy == bytes);
            assert_eq!(blobs[2].text(), Some("1"));
            std::fs::write(world.cache().join("large").join(&entries[0].object), "cut").unwrap();
        }
    });
}

#[test]
fn more_files_than_a_pipe_holds_are_read_in_order() {
    isolated(|world| {
        let file =
            |number| format!("M 644 inline {}/{number:04}\ndata 4\n{number:04}\n", number % 50);
        import(world, &(0..5000).map(file).collect::<String>());
        let (repository, entries) = fetch(world);
        let mut wanted: Vec<&Entry> = entries.iter().rev().collect();
        let blobs = repository.read(&wanted).unwrap();
        assert_eq!(blobs.len(), 5000);
        assert!(
            wanted.iter().zip(&blobs).all(|(it, blob)| it.path.ends_with(blob.bytes().unwrap()))
        );

        let absent = Entry { object: "0".repeat(40), ..entries[0].clone() };
        wanted.push(&absent);
        fails(repository.read(&wanted), "missing from the cache");
    });
}

#[test]
fn too_much_is_refused_before_it_is_read() {
    isolated(|world| {
        let repository = world.open(&world.url());
        let entry = |number: u32, size| Entry {
            path: b"data.bin".to_vec(),
            kind: EntryKind::File,
            size,
            object: format!("{number:040}"),
        };
        fails(repository.read(&[&entry(1, FILE_BYTES + 1)]), "`data.bin` is larger than 100 MiB");
        let many: Vec<Entry> = (0..200).map(|number| entry(number, DOCUMENT_BYTES)).collect();
        fails(repository.read(&many.iter().collect::<Vec<_>>()), "more than 512 MiB");
    });
}

#[test]
fn a_tree_that_repeats_itself_a_billion_times_is_refused() {
    isolated(|world| {
        world.git("init -q ../kit");
        let mut tree = world.upstream_fed("mktree", "");
        for _ in 0..9 {
            let folders = (0..10).map(|name| format!("040000 tree {tree}\t{name:0200}\n"));
            tree = world.upstream_fed("mktree", &folders.collect::<String>());
        }
        let commit = world.upstream(&format!("commit-tree -m many {tree}"));
        world.upstream(&format!("update-ref refs/heads/main {commit}"));
        let repository = world.open(&world.url());
        fails(repository.list(&repository.resolve(None).unwrap()), "larger than 64 MiB");
    });
}
