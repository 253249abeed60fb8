#!/usr/bin/env bash
# Build the bundled English models, from the repository's root:
#
#   benchmarks/recipes/english.sh DATA WORK EN_CORE_WEB_LG_3_5 EN_CORE_WEB_LG_3_8 [STAGE...]
#
# The stages are data, en and en_ontonotes. Each of the last two takes about 40 minutes on one
# core, and they can run side by side.
set -euo pipefail
data=$1 work=$2 cased_vectors=$3 uncased_vectors=$4
shift 4

common=(--device cpu --longest 12 --flat)
teacher=(
    --vectors "$cased_vectors" --vectors "$uncased_vectors" --vectors hf:FacebookAI/xlm-roberta-base
    --width 128 --blocks 2 --block-hidden 128 --word-dropout 0.5 --vocabulary 8000
)
# With this much text a student underfits, so it takes less dropout than the defaults.
student=(
    --vectors bundled --batch-tokens 2000 --learning-rate 0.003 --vocabulary 16000
    --input-dropout 0.1 --dropout 0.05 --word-dropout 0.3 --vector-dropout 0.05
)

run_step() { python -m benchmarks.recipes.english "$@"; }

label_raw_text() {
    local model=$1 output_directory=$2
    shift 2
    mkdir -p "$output_directory"
    for path in "$work"/raw/*.jsonl; do
        fofe tag "$path" -m "$model" --to spans -o "$output_directory/${path##*/}" "$@"
    done
}

build_data() {
    run_step write-teacher-data "$data" "$work"
    run_step write-raw-text "$data" "$work"
}

build_en() {
    # Only the teacher sees CoNLL-2003 and Tweebank, whose text is not free for commercial use.
    fofe train "$work"/{conll,tweebank,tweebank,ewt,btc,wnut,transformer}.jsonl \
        "$work"/{swapped_web,swapped_tweebank,layouts}.jsonl \
        --dev "$work/dev.jsonl" -o "$work/teacher.fofe" "${common[@]}" "${teacher[@]}" \
        --epochs 7 --lower-case 0.1 --upper-case 0.03 --no-document-pooling
    label_raw_text "$work/teacher.fofe" "$work/labelled" --document-pooling --threshold 0.33
    run_step write-student-data "$work"
    fofe train "$work/completed" "$work/transformer.jsonl" \
        --pretrain "$work/labelled" --pretrain "$work/synthetic" \
        --dev "$work/dev.jsonl" -o "$work/en.fofe" "${common[@]}" "${student[@]}" \
        --pretrain-epochs 2 --epochs 3 --lower-case 0.1 --upper-case 0.04
    run_step bundle "$work/en.fofe" fofe/data/english.fofe
}

build_en_ontonotes() {
    local settings=(--dev "$work/ontonotes_dev.jsonl" --lower-case 0.05 --upper-case 0.02)
    fofe train "$work/ontonotes.jsonl" -o "$work/ontonotes_teacher.fofe" \
        "${settings[@]}" "${common[@]}" "${teacher[@]}" \
        --span-hidden 256 --epochs 12 --no-document-pooling
    label_raw_text "$work/ontonotes_teacher.fofe" "$work/ontonotes_labelled" --document-pooling
    fofe train "$work/ontonotes.jsonl" --pretrain "$work/ontonotes_labelled" \
        -o "$work/en-ontonotes.fofe" "${settings[@]}" "${common[@]}" "${student[@]}" \
        --pretrain-epochs 1 --epochs 4
    run_step bundle "$work/en-ontonotes.fofe" fofe/data/english-ontonotes.fofe
}

[ $# -gt 0 ] || set -- data en en_ontonotes
for stage in "$@"; do "build_$stage"; done
