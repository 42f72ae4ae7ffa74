//===- KernelsTest.cpp - Modules, launches and blocks ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Fixture.h"

using testing::internal::CaptureStderr;
using testing::internal::GetCapturedStderr;

TEST_F(FakeDriver, LoadsOnlyWellFormedPtx) {
  EXPECT_STATUS(cuModuleLoadData(&module, "no PTX"), 200);
  std::pair<std::string, const char *> cases[] = {
      {".version 8.0", "expected '.target'"},
      {".version 8.0 .target sm_90 .address_size 64", "the device is sm_80"},
      {makePtx("{"), "ends too soon"},
      {makePtx("mov.b32 %r8, 0;"), "line 13: '%r8' is not declared"},
      {makePtx("bra nowhere;"), "'nowhere' is not declared"},
      {makePtx("mov.b32 %r1, 0"), "expected ';'"},
      {makePtx("call absent;", "", ".extern .func absent();"), "unresolved"},
      {makePtx(".shared .b8 tile[49153];"), "48 KiB"}};
  for (auto &[ptx, message] : cases) {
    char log[128] = "";
    JitOption options[] = {JitOption::ErrorLogBuffer,
                           JitOption::ErrorLogBufferBytes};
    void *values[] = {log, reinterpret_cast<void *>(sizeof(log))};
    EXPECT_STATUS(cuModuleLoadDataEx(&module, ptx.c_str(), 2, options, values),
                  218);
    EXPECT_THAT(log, HasSubstr(message));
  }
  fakeCudaSet("CHIP", 90);
  OK(cuModuleLoadData(&module, cases[1].first.c_str()));
}

TEST_F(FakeDriver, EnforcesTheLimitsOfALaunch) {
  Function any = load(makePtx(""));
  OK(launch(any, memory, 1024, first));
  EXPECT_STATUS(launch(any, memory, 1025, first), 1);
  EXPECT_STATUS(launch(any, memory, 1, first, 0, /*blocks=*/0), 1);
  EXPECT_STATUS(launch(any, memory, 1, first, 0, /*blocks=*/1u << 31), 1);

  Function bounded = load(makePtx("", ".maxntid 8, 4, 1"));
  OK(launch(bounded, memory, 32, first));
  EXPECT_STATUS(launch(bounded, memory, 33, first), 1);
  Function exact = load(makePtx("", ".reqntid 8"));
  OK(launch(exact, memory, 8, first));
  EXPECT_STATUS(launch(exact, memory, 4, first), 1);

  Function tiled = load(makePtx(".shared .b8 tile[1024];"));
  auto attribute = FunctionAttribute::MaxDynamicSharedBytes;
  OK(launch(tiled, memory, 1, first, 47 << 10));
  EXPECT_STATUS(launch(tiled, memory, 1, first, 48 << 10), 1);
  EXPECT_STATUS(cuFuncSetAttribute(tiled, attribute, 163 << 10), 1);
  OK(cuFuncSetAttribute(tiled, attribute, 162 << 10));
  OK(launch(tiled, memory, 1, first, 162 << 10));
}

TEST_F(FakeDriver, ChecksWhatKernelsTouch) {
  Function kernel = load(makePtx(increment));
  uint32_t host = 0;
  EXPECT_DEATH(launch(kernel, DevicePtr(&host), 1, first), "pageable");
  EXPECT_DEATH(run(makePtx(increment), 257), "not allocated");
  EXPECT_DEATH(run(makePtx("ld.b32 %r1, [%rd0+2];")), "misaligned");
  OK(cuMemsetD32Async(memory + 400, 1, 1, second));
  EXPECT_DEATH((launch(kernel, memory, 101, first), cuCtxSynchronize()),
               "race");
  OK(launch(kernel, memory, 100, first));
  OK(launch(kernel, memory + 404, 100, first));
  EXPECT_DEATH(cuMemFree_v2(memory), "not ordered");
  EXPECT_DEATH(cuModuleUnload(module), "still pending");
  OK(cuCtxSynchronize());
  EXPECT_EQ(readWord(memory), 0x01010101u * fakeCudaPoison + 1);
  OK(cuMemFree_v2(memory));
  EXPECT_DEATH(launch(kernel, memory, 1, first), "freed memory");
  OK(cuModuleUnload(module));
}

TEST_F(FakeDriver, SkipsAKernelOnlyWhenAsked) {
  std::string ptx = makePtx("shfl.sync.up.b32 %r1|%p1, %r0, 1, 0, -1;");
  EXPECT_DEATH(run(ptx), "cannot interpret kernel test.*shfl.sync.up.b32");
  EXPECT_DEATH(run(makePtx("call f;", "", ".func f() { call f; }")), "call f");
  fakeCudaSet("SKIP_KERNELS", 1);
  CaptureStderr();
  OK(run(ptx));
  EXPECT_THAT(GetCapturedStderr(), HasSubstr("is not run, because of: shfl"));
  EXPECT_EQ(fakeCudaGetCounts().skippedKernels, 1u);
}

TEST_F(FakeDriver, ATrapIsSticky) {
  EXPECT_STATUS(run(makePtx("trap;")), 719);
  EXPECT_STATUS(cuMemFree_v2(memory), 719);
}

TEST_F(FakeDriver, AFailedAssertionIsPrintedAndSticky) {
  const char *declarations = R"(
    .extern .func __assertfail(.param .b64 a, .param .b64 b, .param .b32 c,
                               .param .b64 d, .param .b64 e) .noreturn;
    .global .align 1 .b8 text[3] = {110, 111};)";
  const char *body = R"(
    .param .b64 string;
    .param .b32 line;
    cvta.global.u64 %rd2, text;
    st.param.b64 [string], %rd2;
    st.param.b32 [line], 7;
    setp.eq.u32 %p1, %r0, 2;
    @%p1 call __assertfail, (string, string, line, string, string);)";
  CaptureStderr();
  EXPECT_STATUS(run(makePtx(body, "", declarations), 4), 710);
  EXPECT_EQ(
      GetCapturedStderr(),
      "no:7: no: block: [0,0,0], thread: [2,0,0] Assertion `no` failed.\n");
  EXPECT_STATUS(cuCtxSynchronize(), 710);
}

TEST_F(FakeDriver, KernelsPrint) {
  const char *declarations = R"(
    .extern .func (.param .b32 count) vprintf(.param .b64 a, .param .b64 b);
    // "%d%%%g"
    .global .b8 text[7] = {37, 100, 37, 37, 37, 103};)";
  const char *body = R"(
    .local .align 8 .b8 values[16];
    .param .b64 format;
    .param .b64 list;
    .param .b32 count;
    st.local.b32 [values], -3;
    st.local.f64 [values+8], 1.5;
    cvta.global.u64 %rd2, text;
    st.param.b64 [format], %rd2;
    cvta.local.u64 %rd2, values;
    st.param.b64 [list], %rd2;
    call (count), vprintf, (format, list);)";
  testing::internal::CaptureStdout();
  OK(run(makePtx(body, "", declarations)));
  EXPECT_EQ(testing::internal::GetCapturedStdout(), "-3%1.5");
}

/// Four threads each write a word of `tile`, and then read another's.
static std::string makeReversal(const char *declaration, const char *between) {
  return makePtx(R"(
    mov.u32 %r1, tile;
    mad.lo.s32 %r2, %r0, 4, %r1;
    st.shared.b32 [%r2], %r0;)" +
                     std::string(between) + R"(
    mad.lo.s32 %r2, %r0, -4, %r1;
    ld.shared.b32 %r3, [%r2+12];
    st.global.b32 [%rd1], %r3;)",
                 "", declaration);
}

TEST_F(FakeDriver, BarriersOrderSharedMemory) {
  const char *fixed = ".shared .align 4 .b8 tile[16];";
  const char *dynamic = ".extern .shared .align 4 .b8 tile[];";
  OK(run(makeReversal(fixed, "bar.sync 0;"), 4));
  EXPECT_EQ(readWord(memory), 3u);
  OK(run(makeReversal(dynamic, "barrier.sync 0;"), 3, 16));
  EXPECT_EQ(readWord(memory), 0x01010101u * fakeCudaPoison);
  EXPECT_EQ(readWord(memory + 4), 2u);
  EXPECT_DEATH(run(makeReversal(fixed, ""), 4), "race in shared memory");
  EXPECT_DEATH(run(makeReversal(dynamic, "bar.sync 0;"), 3, 12),
               "shared memory out of bounds");
  EXPECT_DEATH(
      run(makePtx(".shared .b32 a; .shared .b32 b; ld.shared.b32 %r1, [a+4];")),
      "shared memory out of bounds");
}

TEST_F(FakeDriver, AnAtomicRacesWithALoad) {
  EXPECT_DEATH(run(makePtx(R"(
    .shared .b32 total;
    setp.eq.u32 %p1, %r0, 0;
    @%p1 red.shared.add.u32 [total], 1;
    @!%p1 ld.shared.b32 %r1, [total];)"),
                   2),
               "race in shared memory");
}

TEST_F(FakeDriver, AnAsynchronousCopyRunsUntilItIsWaitedFor) {
  auto copyAnd = [](const std::string &steps) {
    return makePtx(R"(
      .shared .align 4 .b32 word;
      setp.eq.u32 %p1, %r0, 0;
      @%p1 cp.async.ca.shared.global [word], [%rd0], 4;)" +
                   steps + R"(
      bar.sync 0;
      ld.shared.b32 %r1, [word];
      st.global.b32 [%rd1], %r1;)");
  };
  OK(cuMemsetD32Async(memory, 7, 1, first));
  OK(run(copyAnd("cp.async.commit_group; cp.async.wait_group 0;"), 2));
  EXPECT_EQ(readWord(memory + 4), 7u);
  EXPECT_DEATH(run(copyAnd("cp.async.wait_group 0;"), 2), "race in shared");
  EXPECT_DEATH(run(copyAnd("cp.async.commit_group; cp.async.wait_group 1;"), 2),
               "race in shared");
}

TEST_F(FakeDriver, LiveThreadsMustReachTheSameBarrier) {
  std::string test = "setp.eq.u32 %p1, %r0, 1;";
  OK(run(makePtx(test + "@%p1 ret; bar.sync 0;"), 4));
  EXPECT_DEATH(run(makePtx(test + "@%p1 bar.sync 0; @!%p1 bar.sync 0;"), 4),
               "different barriers");
}

TEST_F(FakeDriver, AtomicsDoNotRaceInSharedMemory) {
  Function sum = load(makePtx(R"(
    .shared .b32 total;
    setp.eq.u32 %p1, %r0, 0;
    @%p1 st.shared.b32 [total], 0;
    bar.sync 0;
    cvta.shared.u64 %rd2, total;
    atom.add.u32 %r1, [%rd2], %r0;
    bar.sync 0;
    ld.shared.b32 %r1, [total];
    @%p1 red.global.add.u32 [%rd0], %r1;)"));
  OK(cuMemsetD32Async(memory, 0, 1, first));
  OK(launch(sum, memory, 100, first, 0, /*blocks=*/2));
  OK(cuStreamSynchronize(first));
  EXPECT_EQ(readWord(memory), 9900u);
}

// check_interpreter.py covers what LLVM emits for ordinary operations.
TEST_F(FakeDriver, InterpretsRareModifiers) {
  std::pair<const char *, uint32_t> cases[] = {
      {"add.rp.f32 %r1, 1.0, 0f00000001;", 0x3f800001},
      {"add.rp.ftz.f32 %r1, 1.0, 0f00000001;", 0x3f800000},
      {"fma.rm.f32 %r1, 0f00000001, -1.0, 1.0;", 0x3f7fffff},
      {"div.rz.f32 %r1, 1.0, 3.0;", 0x3eaaaaaa},
      {"add.sat.f32 %r1, 1.0, 1.0;", 0x3f800000},
      {"min.f32 %r1, 0f00000000, 0f80000000;", 0x80000000},
      {"cvt.rz.f32.s32 %r1, -2147483647;", 0xceffffff},
      {"cvt.rp.f32.u64 %r1, 0x8000000000000001;", 0x5f000001},
      {"cvt.rm.f32.f64 %r1, 0.1;", 0x3dcccccc},
      {"cvt.rz.f16x2.f32 %r1, 70000.0, -0.1;", 0x7bffae66},
      {"cvt.rn.relu.bf16x2.f32 %r1, -1.0, 1.0;", 0x3f80},
      {"cvt.rni.s32.f32 %r1, 2.5;", 2},
      {"cvt.rzi.s32.f32 %r1, 0f7f800000;", 0x7fffffff},
      {"cvt.sat.s8.s32 %r1, -300;", 0xffffff80},
      {"add.sat.s32 %r1, 0x7fffffff, 1;", 0x7fffffff},
      {"bfe.s32 %r1, 0xf00, 8, 4;", 0xffffffff},
      {"bfi.b32 %r1, 5, 0xffff, 4, 4;", 0xff5f},
      {"bfind.u32 %r1, 0x100;", 8},
      {"prmt.b32 %r1, 0x03020180, 0x07060504, 0x8741;", 0xff070401},
      {"shf.r.clamp.b32 %r1, 1, 2, 40;", 2},
      {"sub.cc.u32 %r1, 0, 1; subc.u32 %r1, 5, 1;", 3},
      {"mad.lo.cc.u32 %r1, -1, 1, 1; madc.hi.u32 %r1, -1, 2, 3;", 5},
      {"testp.subnormal.f32 %p1, 0f00000001; selp.b32 %r1, 1, 0, %p1;", 1},
      {"st.b32 [%rd0], 4; atom.inc.u32 %r1, [%rd0], 4; ld.b32 %r1, [%rd0];",
       0}};
  for (auto [code, expected] : cases) {
    OK(run(makePtx(code + std::string("st.global.b32 [%rd0], %r1;"))));
    EXPECT_EQ(readWord(memory), expected) << code;
  }
}
