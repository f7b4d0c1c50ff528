# _start calls leaf in a loop. The labels name places for the tests.
  .globl _start, leaf
  .type _start, @function
_start:
  movl $100, %ebx
head:
  call leaf
after:
  decl %ebx
latch:
  jne head
  ret
  .size _start, . - _start

  .type leaf, @function
leaf:
  movl $3, %eax
spin:
  decl %eax
again:
  jne spin
return:
  ret
  .size leaf, . - leaf
