//! Thread trace, whose number of waves is known on any GPU.

mod with_aqlprofile {
    use rocscope_abi_tests::{Run, Scratch, aqlprofile_runtimes, prefix};

    #[test]
    fn a_traced_kernel_of_the_example_has_all_its_waves() {
        const WORK_ITEMS: usize = 1 << 20;
        const OPTIONS: &str = "--att --att-shader-engine-mask 0xffffffff --att-buffer-size 1G \
            --kernel-include-regex scale -f att -o x --";
        for runtime in aqlprofile_runtimes() {
            let folder = Scratch::new();
            let run = Run::new(prefix().join("bin/rocscope"))
                .on(runtime)
                .current_dir(&folder);
            let output = run
                .args(OPTIONS.split_whitespace())
                .arg(crate::pipeline())
                .succeed();
            let table = std::fs::read_to_string(folder.join("x_waves.csv")).unwrap();
            let is_whole = |row: &&str| row.split(',').all(|cell| !cell.is_empty());
            let waves = table.lines().skip(1).filter(is_whole).count();
            println!("{}thread trace: {waves} waves", output.stderr);
            assert!(!output.stderr.contains("trace of dispatch"), "{output}");
            // A wave has 32 or 64 lanes, and other processes may add a few.
            let is_near =
                |lanes| (WORK_ITEMS / lanes..WORK_ITEMS / lanes * 11 / 10).contains(&waves);
            assert!(is_near(32) || is_near(64));
        }
    }
}
