#include "interpose/hooks/machine_code.h"

namespace gpuleak::hooks {

#if defined(__x86_64__)

namespace {
constexpr uint8_t kJump = 0xe9;
constexpr size_t kJumpLength = 5;
}  // namespace

const uintptr_t kNearRange = 0x7000'0000;

Code near_jump(uintptr_t from, uintptr_t to) {
  return Code().add(kJump, static_cast<int32_t>(to - from - kJumpLength));
}

Code far_jump(uintptr_t to) { return Code().add(uint16_t{0x25ff}, uint32_t{0}, to); }  // jmp *0(%rip)

Code tagged_jump(const void* tag, const void* to) {
  Code code;
  code.add(uint16_t{0xbb49}, reinterpret_cast<uintptr_t>(tag));  // movabs $tag, %r11
  code.add(uint32_t{0x6e0f4966}, uint8_t{0xc3});                 // movq %r11, %xmm0
  const Code jump = far_jump(reinterpret_cast<uintptr_t>(to));
  code.append(jump.bytes.data(), jump.size);
  return code;
}

size_t movable_length(const uint8_t* instruction) {
  if (std::memcmp(instruction, "\xf3\x0f\x1e\xfa", 4) == 0) return 4;  // endbr64
  const size_t prefix = (instruction[0] & 0xf0) == 0x40 ? 1 : 0;
  const uint8_t operation = instruction[prefix];
  const uint8_t operands = instruction[prefix + 1];
  if ((operation & 0xf8) == 0x50) return prefix + 1;             // push
  if (operation == 0x89 && operands >= 0xc0) return prefix + 2;  // mov between registers
  if (operation == 0x83 && operands == 0xec) return prefix + 3;  // sub $small, %rsp
  if (operation == 0x81 && operands == 0xec) return prefix + 6;  // sub $large, %rsp
  return 0;
}

uintptr_t punned_target(const uint8_t* function) {
  int32_t distance = 0;
  std::memcpy(&distance, function + 1, sizeof distance);
  return reinterpret_cast<uintptr_t>(function) + kJumpLength + static_cast<uintptr_t>(int64_t{distance});
}

#else

const uintptr_t kNearRange = 0x700'0000;

Code near_jump(uintptr_t from, uintptr_t to) {
  return Code().add(0x14000000U | (static_cast<uint32_t>((to - from) >> 2) & 0x03ffffffU));  // b
}

Code far_jump(uintptr_t to) { return Code().add(0x58000050U, 0xd61f0200U, to); }  // ldr x16, 8; br x16

Code tagged_jump(const void* tag, const void* to) {
  // ldr d0, 16; ldr x16, 20; br x16; nop
  return Code().add(0x5c000080U, 0x580000b0U, 0xd61f0200U, 0xd503201fU, reinterpret_cast<uintptr_t>(tag),
                    reinterpret_cast<uintptr_t>(to));
}

size_t movable_length(const uint8_t* instruction) {
  uint32_t word = 0;
  std::memcpy(&word, instruction, sizeof word);
  const bool hint = (word & 0xfffff01f) == 0xd503201f;        // nop, bti, paciasp
  const bool saves_pair = (word & 0xfe4003e0) == 0xa80003e0;  // stp to the stack
  const bool saves_one = (word & 0xffe00fe0) == 0xf8000fe0;   // str to the stack, moving it
  const bool makes_room = (word & 0xff8003ff) == 0xd10003ff;  // sub sp, sp, #n
  return hint || saves_pair || saves_one || makes_room ? sizeof word : 0;
}

uintptr_t punned_target(const uint8_t* /*function*/) { return 0; }

#endif

}  // namespace gpuleak::hooks
