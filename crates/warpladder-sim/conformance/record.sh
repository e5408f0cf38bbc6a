#!/bin/sh
# Records a GPU's answers and counts for an exported job. usage: record.sh JOB OUT
set -eu
here=$(dirname "$0")
for part in forms patterns; do
    [ -f "$1/$part.cubin" ] || ptxas -arch=sm_90a "$1/$part.ptx" -o "$1/$part.cubin"
done
nvidia-smi --query-gpu=name,driver_version --format=csv,noheader >"$2/card.txt"
python3 "$here/record.py" forms "$1" "$2"
[ -s "$1/patterns.txt" ] || exit 0
sectors=l1tex__t_sectors_pipe_lsu_mem_global
conflicts=l1tex__data_bank_conflicts_pipe_lsu_mem_shared
passes=l1tex__data_pipe_lsu_wavefronts_mem_shared
ncu --csv --log-file "$2/counts.csv" --clock-control none --kernel-name regex:pattern \
    --metrics "${sectors}_op_ld.sum,${sectors}_op_st.sum,${conflicts}_op_ld.sum,${conflicts}_op_st.sum,$passes.sum" \
    python3 "$here/record.py" patterns "$1"
