// RUN: %stinkytofu-opt --arch gfx1250 %s --StinkyRemoveWaitCntPass --StinkyWaitCntInsertionPass --emit-asm | FileCheck %s
// VERIFY: waits
//
// A workgroup takes its next tile from a shared counter. A replay of the prefetch before it would
// run the increment again, and a tile would be skipped.

    .amdgcn_target "amdgcn-amd-amdhsa--gfx1250"
    .text
    .type next_tile,@function
next_tile:
    // CHECK: buffer_load_b128
    // CHECK: s_wait_xcnt 0
    // CHECK-NEXT: global_atomic_inc_u32
    v_mov_b32 v1, 0
    v_mov_b32 v2, s12
label_Tile:
    buffer_load_b128 v[8:11], v0, s[4:7], null offen
    s_wait_xcnt 0 // queue drain
    global_atomic_inc_u32 v3, v1, v2, s[8:9] th:TH_ATOMIC_RETURN scope:SCOPE_DEV
    s_wait_loadcnt 0 // ticket wait
    v_readfirstlane_b32 s13, v3
    ds_store_b128 v4, v[8:11]
    s_cmp_lt_u32 s13, s12
    s_cbranch_scc1 label_Tile
    s_endpgm
