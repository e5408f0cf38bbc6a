//! Sorts its arguments on the first GPU. With `--probe` it only checks that there is one.

use std::env;
use std::error::Error;

use warpladder::Device;

fn main() -> Result<(), Box<dyn Error>> {
    let device = Device::cuda(0)?;
    if env::args().nth(1).as_deref() == Some("--probe") {
        return Ok(());
    }

    let numbers = env::args().skip(1).map(|argument| argument.parse());
    let mut numbers = device.upload(&numbers.collect::<Result<Vec<i64>, _>>()?)?;
    device.sort(&mut numbers)?;
    println!("on the {}: {:?}", device.info().name, numbers.to_vec()?);
    Ok(())
}
