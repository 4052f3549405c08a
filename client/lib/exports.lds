/* What libcleave exports. A release that adds functions adds a version for them. */
CLEAVE_0.1 {
  global:
    cleave_arrow_array;
    cleave_arrow_stream;
    cleave_buffer_close;
    cleave_buffer_copy;
    cleave_buffer_create;
    cleave_buffer_data;
    cleave_buffer_load;
    cleave_buffer_size;
    cleave_cancel;
    cleave_combine;
    cleave_connect;
    cleave_disconnect;
    cleave_finish;
    cleave_gpu_map;
    cleave_gpu_unmap;
    cleave_job_close;
    cleave_job_report;
    cleave_machine;
    cleave_next;
    cleave_offsets;
    cleave_poll_fd;
    cleave_reason_name;
    cleave_release;
    cleave_start;
    cleave_status;
    cleave_submit;
    cleave_version;
    cleave_wait;
  local:
    *;
};

CLEAVE_0.2 {
  global:
    cleave_arrow_device_stream;
    cleave_file_report;
    cleave_join;
    cleave_shard_publish;
    cleave_table_read;
    cleave_table_schema;
    cleave_table_type;
} CLEAVE_0.1;

/* For the Python package of the same release, and no promise to others: see python.c. */
CLEAVE_PRIVATE {
  global:
    cleave_python_*;
};
