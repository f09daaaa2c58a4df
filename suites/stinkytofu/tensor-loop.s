// RUN: %stinkytofu-opt --arch gfx1250 %s --StinkyRemoveWaitCntPass --StinkyWaitCntInsertionPass --emit-asm | FileCheck %s
// VERIFY: waits
//
// Each turn reads the tile that the turn before asked for. On the way in nothing is in flight, so
// a tool that does not follow the back edge sees no need for the wait.

    .amdgcn_target "amdgcn-amd-amdhsa--gfx1250"
    .text
    .type tensor_loop,@function
tensor_loop:
    // CHECK: s_wait_tensorcnt 0
    // CHECK: s_barrier_signal
    // CHECK: tensor_load_to_lds
    tensor_load_to_lds s[0:3], s[4:11]
    s_wait_tensorcnt 0
label_Loop:
    s_wait_tensorcnt 0 // tile wait
    s_barrier_signal -1
    s_barrier_wait -1
    ds_load_b128 v[8:11], v0
    s_wait_dscnt 0
    v_add_f32 v1, v1, v8
    s_barrier_signal -1
    s_barrier_wait -1
    tensor_load_to_lds s[0:3], s[4:11]
    s_sub_u32 s12, s12, 1
    s_cbranch_scc0 label_Loop
    s_wait_tensorcnt 0
    s_endpgm
