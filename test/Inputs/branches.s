# Code for hand-written stacks. It is never run. Tests give places as offsets,
# which the comments show, because a label would be an entry point to BOLT.

        .macro function name
        .type \name, @function
        .p2align 4
\name:
        .endm

        .text
        .globl _start, leaf, spin, pick, split, opaque

        function _start
        call leaf               # 0
1:      test %eax, %eax         # 5
        je 2f                   # 7
        inc %eax                # 9
        jmp 1b                  # b
2:      call *%rdx              # d
        ret                     # f
        .size _start, . - _start

        function leaf
        inc %eax                # 0
        ret                     # 2
        .size leaf, . - leaf

        function spin
        inc %eax                # 0
1:      dec %eax                # 2
        jne 1b                  # 4
2:      call leaf               # 6
        jne 2b                  # b
        ret                     # d
        .size spin, . - spin

        function pick
        jmp *3f(, %rdi, 8)      # 0
1:      inc %eax                # 7
2:      inc %eax                # 9
        inc %eax                # b
        ret                     # d
        .size pick, . - pick
        .pushsection .rodata
3:      .quad 1b, 2b
        .popsection

        function split
        test %eax, %eax         # 0
        je split.cold           # 2
        inc %eax                # 4
1:      ret                     # 6
        .size split, . - split

        function split.cold
        jmp 1b                  # 0
        .size split.cold, . - split.cold

        function opaque
        jmp 1f                  # 0
        .byte 0x06              # 2, no instruction
1:      ret                     # 3
        .size opaque, . - opaque
