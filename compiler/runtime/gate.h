/* Numbers that gate.S shares with the C code, which checks them against the protocol. */
#pragma once

#define FL_COUNTDOWN_AT 0x70
#define FL_STATE_ADDRESS 0x1a2a00000000
#define FL_RECORDER_AT 8 /* in the state */

/* On entry no register is free, so these two live at fixed offsets from %fs like the countdown, in
 * words that glibc sets aside for transactional memory and that libitm leaves unused. */
#define FL_SPARE_OFFSET 0x60
#define FL_THREAD_OFFSET 0x68 /* the fl_thread; 0 if there is none */
#define FL_THREAD_BUSY 1      /* in its place while the thread is in the runtime */

#define FL_ENTRY_GATE 0
#define FL_ENTRY_HOOK 1
#define FL_ENTRY_ALARM 2
#define FL_ENTRY_TRACE 3
