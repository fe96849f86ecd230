//! Runs the example shop on a control plane, prints its kubeconfig's path, and ends with stdin.

use poolwright_harness::{ControlPlane, shop};

fn main() {
    let plane = ControlPlane::start();
    shop::create(&plane);
    println!("{}", plane.kubeconfig().display());
    std::io::stdin().lines().for_each(drop);
}
