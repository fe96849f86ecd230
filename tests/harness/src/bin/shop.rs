//! Runs the example shop on a control plane, for tests in other languages and for trying things.
//!
//! It prints its kubeconfig's path. Each line on stdin starts the shop afresh and prints the path
//! again; with the line `roomy`, the spot pool gets the nodes that an autoscaler would add. The
//! end of stdin ends it.

use poolwright_harness::{ControlPlane, shop};

fn main() {
    let plane = ControlPlane::start();
    shop::create(&plane);
    println!("{}", plane.kubeconfig().display());
    for line in std::io::stdin().lines().map_while(Result::ok) {
        plane.wipe();
        shop::create(&plane);
        if line == "roomy" {
            shop::grow_spot_pool(&plane);
        }
        println!("{}", plane.kubeconfig().display());
    }
}
