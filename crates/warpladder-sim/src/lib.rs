//! A PTX interpreter that finds races and counts memory traffic.
