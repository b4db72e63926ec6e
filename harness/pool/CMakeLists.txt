target_sources(fl_harness PRIVATE
  channel.c
  outbox.c
  pool.c
  process.c
  protocol.c
  session.c
  worker.c)
