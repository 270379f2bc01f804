// RUN: not %check 2>&1 | FileCheck %s --implicit-check-not=error[

pub fn moved(name: String) -> usize {
    drop(name);
    // CHECK: borrows.rs:[[@LINE+1]]:5: error[E0382]: borrow of moved value: `name`
    name.len()
}

pub fn twice(numbers: &mut Vec<u32>) {
    let first = &numbers[0];
    // CHECK: borrows.rs:[[@LINE+1]]:5: error[E0502]: cannot borrow `*numbers` as mutable
    numbers.clear();
    println!("{first}");
}
