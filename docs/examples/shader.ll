; A store, and then an atomic that must not be replayed with it. For gfx1250.

define amdgpu_ps float @count(ptr addrspace(1) %log, ptr addrspace(1) %total, i32 %step) {
  store i32 %step, ptr addrspace(1) %log
  %old = atomicrmw add ptr addrspace(1) %total, i32 %step syncscope("wavefront") monotonic
  %result = bitcast i32 %old to float
  ret float %result
}
