//! Each primitive, and some of their parts, on eight numbers. Name one, or none for all.

use lessons::lanes::{RankByBallots, ShuffleSteps};
use warpladder::{Device, Error, Galaxy, KMeans, Points, Program, Result, SEGMENT_BINS, op};
use warpladder::{ReduceOptions, ScanOptions, SegmentSortOptions, Segments, SortOptions, Variant};
use warpladder_device::{GlobalMut, Kernel};

static KERNELS: Program = Program::new(lessons::PTX);

fn reduce(device: &Device) -> Result<()> {
    let items = device.upload(&[3u32, 1, 7, 0, 4, 1, 6, 3])?;
    println!("sum {:?}", device.reduce(op::Sum, &items)?);
    println!("max {:?}", device.reduce(op::Max, &items)?);
    Ok(())
}

fn scan(device: &Device) -> Result<()> {
    let items = device.upload(&[3u32, 1, 7, 0, 4, 1, 6, 3])?;
    let mut sums = device.zeros(8)?;
    device.scan(op::Sum, &items, &mut sums, ScanOptions::new())?;
    println!("inclusive {:?}", sums.to_vec()?);
    device.scan(op::Sum, &items, &mut sums, ScanOptions::new().exclusive())?;
    println!("exclusive {:?}", sums.to_vec()?);
    Ok(())
}

fn sort(device: &Device) -> Result<()> {
    let mut keys = device.upload(&[3u32, 1, 7, 0, 4, 1, 6, 3])?;
    let mut origins = device.upload(&[0u32, 1, 2, 3, 4, 5, 6, 7])?;
    device.sort_pairs(&mut keys, &mut origins, SortOptions::new())?;
    println!("keys    {:?}", keys.to_vec()?);
    println!("origins {:?}", origins.to_vec()?);
    Ok(())
}

fn segsort(device: &Device) -> Result<()> {
    let mut keys = device.upload(&[3u32, 1, 7, 0, 4, 1, 6, 3])?;
    let offsets = device.upload(&[0u32, 2, 2, 8])?;
    let segments = Segments::csr(&offsets);
    device.sort_segments(&mut keys, segments, SegmentSortOptions::new())?;
    println!("{:?}", keys.to_vec()?);
    Ok(())
}

fn kmeans(device: &Device) -> Result<()> {
    let values = device.upload(&[3f32, 1.0, 7.0, 0.0, 4.0, 1.0, 6.0, 3.0])?;
    let points = Points::new(&values, 1)?;
    let fit = KMeans::new(2).initial_centers(&[0.0, 1.0]).fit(points)?;
    println!("centers {:.2?}", fit.centers);
    println!("labels  {:?}", fit.labels()?);
    println!("inertia {:.2?}", fit.inertia_history);
    Ok(())
}

fn galaxy(device: &Device) -> Result<()> {
    let cube = |side: f32, shift: f32| {
        let corners = (0..8u8).flat_map(|corner| [corner & 1, corner >> 1 & 1, corner >> 2]);
        let coordinates: Vec<f32> = corners.map(|bit| f32::from(bit) * side + shift).collect();
        device.upload(&coordinates)
    };
    let unit = cube(1.0, 0.0)?;
    for other in [cube(1.0, 50.0)?, cube(2.0, 0.0)?] {
        let result = device.galaxy(Galaxy::rows(&unit)?, Galaxy::rows(&other)?, Variant::Tuned)?;
        println!("{:.4}", result.similarity);
    }
    Ok(())
}

fn rounding(device: &Device) -> Result<()> {
    let tenths = vec![0.1f32; 100_000];
    let items = device.upload(&tenths)?;
    println!("  loop {}", tenths.iter().sum::<f32>());
    for variant in Variant::ALL {
        let options = ReduceOptions::new().variant(variant);
        let sum = device.reduce_with(op::Sum, &items, options)?;
        println!("{variant:>6} {}", sum.unwrap_or_default());
    }
    println!("in f64 {}", tenths.into_iter().map(f64::from).sum::<f64>());
    Ok(())
}

/// Runs one warp on four rows of 32, the first of which starts with the eight numbers.
fn one_warp<K: Kernel>(
    device: &Device,
    name: &'static str,
    kernel: fn(GlobalMut<u32>) -> K,
) -> Result<Vec<u32>> {
    let mut rows = device.zeros(4 * 32)?;
    rows.slice_mut(..8)?.copy_from(&[3, 1, 7, 0, 4, 1, 6, 3])?;
    let kernel = kernel(rows.slice_mut(..)?.as_global_mut());
    // SAFETY: each caller gives its kernel's name, and each lane keeps to its own column.
    unsafe { device.launch(&KERNELS, name, 1, kernel)? };
    rows.to_vec()
}

fn shuffles(device: &Device) -> Result<()> {
    let rows = one_warp(device, "shuffle_steps", |rows| ShuffleSteps { rows })?;
    for (name, row) in ["at first", "down by 1", "down by 2", "down by 4"]
        .iter()
        .zip(rows.chunks(32))
    {
        println!("{name:9} {:2?}", &row[..8]);
    }
    Ok(())
}

fn ballots(device: &Device) -> Result<()> {
    let rows = one_warp(device, "rank_by_ballots", |rows| RankByBallots { rows })?;
    println!("lane  digit  01234567  rank");
    for lane in 0..8 {
        let (digit, peers, rank) = (rows[lane], rows[32 + lane], rows[64 + lane]);
        let mark = |other: u32| if peers >> other & 1 == 1 { 'x' } else { '.' };
        let peers: String = (0..8).map(mark).collect();
        println!("{lane:4}  {digit:5}  {peers}  {rank:4}");
    }
    Ok(())
}

fn bins(device: &Device) -> Result<()> {
    let offsets = [0u32, 3, 903, 905, 945, 952, 955, 1555, 1615];
    let (mut list, mut starts) = (device.zeros(8)?, device.zeros(SEGMENT_BINS + 1)?);
    device.bin_segments(Segments::host_csr(&offsets), 1615, &mut list, &mut starts)?;

    let len = |&segment: &u64| offsets[segment as usize + 1] - offsets[segment as usize];
    println!("lengths {:?}", [0, 1, 2, 3, 4, 5, 6, 7].map(|it| len(&it)));
    let list = list.to_vec()?;
    for (bin, ends) in starts.to_vec()?.windows(2).enumerate() {
        let lengths: Vec<_> = list[ends[0] as usize..ends[1] as usize]
            .iter()
            .map(len)
            .collect();
        if !lengths.is_empty() {
            println!("bin {bin}  {lengths:?}");
        }
    }
    Ok(())
}

type Example = fn(&Device) -> Result<()>;

const EXAMPLES: &[(&str, Example)] = &[
    ("reduce", reduce),
    ("scan", scan),
    ("sort", sort),
    ("segsort", segsort),
    ("kmeans", kmeans),
    ("galaxy", galaxy),
    ("rounding", rounding),
    ("shuffles", shuffles),
    ("ballots", ballots),
    ("bins", bins),
];

fn main() -> Result<()> {
    let asked = std::env::args().nth(1);
    let is_asked = |name: &str| asked.as_deref().is_none_or(|asked| asked == name);
    if !EXAMPLES.iter().any(|(name, _)| is_asked(name)) {
        let names: Vec<_> = EXAMPLES.iter().map(|(name, _)| *name).collect();
        let choice = format!("name one of {}", names.join(", "));
        return Err(Error::InvalidArgument(choice));
    }
    (EXAMPLES.iter())
        .filter(|(name, _)| is_asked(name))
        .try_for_each(|(_, example)| example(&Device::simulator()))
}
