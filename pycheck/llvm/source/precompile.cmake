# Gives LLVM's libraries precompiled headers. At -O0, parsing the same headers is most of the work.
# A file that does not compile with them is compiled again without: see compile.sh.

function(pycheck_libraries directory result)
  get_property(found DIRECTORY "${directory}" PROPERTY BUILDSYSTEM_TARGETS)
  get_property(children DIRECTORY "${directory}" PROPERTY SUBDIRECTORIES)
  foreach(child IN LISTS children)
    pycheck_libraries("${child}" more)
    list(APPEND found ${more})
  endforeach()
  set(${result} ${found} PARENT_SCOPE)
endfunction()

# Makes `owner` precompile those of the headers that this version of LLVM has.
function(pycheck_own_headers owner)
  foreach(header IN LISTS ARGN)
    foreach(folder include lib/Target/AMDGPU)
      if(EXISTS "${CMAKE_SOURCE_DIR}/${folder}/${header}")
        target_precompile_headers(${owner} PRIVATE
          "$<$<COMPILE_LANGUAGE:CXX>:${CMAKE_SOURCE_DIR}/${folder}/${header}>")
      endif()
    endforeach()
  endforeach()
endfunction()

function(pycheck_precompile)
  get_target_property(has_its_own LLVMSupport PRECOMPILE_HEADERS)
  if(has_its_own)
    return()
  endif()

  set(support
    llvm/ADT/APFloat.h llvm/ADT/APSInt.h llvm/ADT/BitVector.h llvm/ADT/DenseSet.h
    llvm/ADT/MapVector.h llvm/ADT/SetVector.h llvm/ADT/SmallSet.h llvm/ADT/SmallString.h
    llvm/ADT/Statistic.h llvm/ADT/StringExtras.h llvm/ADT/StringSet.h llvm/ADT/StringSwitch.h
    llvm/Support/CommandLine.h llvm/Support/Endian.h llvm/Support/Error.h
    llvm/Support/FileSystem.h llvm/Support/Format.h llvm/Support/FormatVariadic.h
    llvm/Support/MemoryBuffer.h llvm/Support/raw_ostream.h)
  set(core ${support}
    llvm/IR/DebugInfoMetadata.h llvm/IR/DiagnosticInfo.h llvm/IR/Dominators.h llvm/IR/IRBuilder.h
    llvm/IR/InstIterator.h llvm/IR/IntrinsicInst.h llvm/IR/Module.h llvm/IR/PassManager.h
    llvm/InitializePasses.h llvm/Pass.h)
  set(analysis ${core}
    llvm/Analysis/AliasAnalysis.h llvm/Analysis/AssumptionCache.h llvm/Analysis/LoopInfo.h
    llvm/Analysis/OptimizationRemarkEmitter.h llvm/Analysis/TargetLibraryInfo.h
    llvm/Analysis/TargetTransformInfo.h llvm/Analysis/ValueTracking.h)
  set(codegen ${analysis}
    llvm/CodeGen/LiveIntervals.h llvm/CodeGen/MachineDominators.h llvm/CodeGen/MachineFrameInfo.h
    llvm/CodeGen/MachineFunctionPass.h llvm/CodeGen/MachineLoopInfo.h
    llvm/CodeGen/MachineModuleInfo.h llvm/CodeGen/MachinePassManager.h
    llvm/CodeGen/MachineRegisterInfo.h llvm/CodeGen/Passes.h llvm/CodeGen/TargetInstrInfo.h
    llvm/CodeGen/TargetLowering.h llvm/CodeGen/TargetSubtargetInfo.h llvm/Target/TargetMachine.h)
  pycheck_own_headers(LLVMSupport ${support})
  pycheck_own_headers(LLVMCore ${core})
  pycheck_own_headers(LLVMAnalysis ${analysis})
  pycheck_own_headers(LLVMCodeGen ${codegen})
  pycheck_own_headers(LLVMAMDGPUCodeGen ${codegen} AMDGPU.h GCNSubtarget.h)

  # Every other library borrows from the highest of these that it links.
  set(owners LLVMCodeGen LLVMAnalysis LLVMCore LLVMSupport)
  pycheck_libraries("${CMAKE_SOURCE_DIR}/lib" libraries)
  list(REMOVE_ITEM libraries ${owners} LLVMAMDGPUCodeGen)
  foreach(library IN LISTS libraries)
    get_target_property(kind ${library} TYPE)
    get_target_property(links ${library} LINK_LIBRARIES)
    foreach(owner IN LISTS owners)
      if(kind STREQUAL "STATIC_LIBRARY" AND owner IN_LIST links)
        target_precompile_headers(${library} REUSE_FROM ${owner})
        break()
      endif()
    endforeach()
  endforeach()
endfunction()

cmake_language(DEFER CALL pycheck_precompile)
