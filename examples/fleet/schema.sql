-- The tables that sluice.conf fills, for MariaDB and MySQL.

CREATE TABLE device_telemetry (
  id          BIGINT AUTO_INCREMENT PRIMARY KEY,
  message_key VARCHAR(64) CHARACTER SET ascii NOT NULL UNIQUE,
  device_id   VARCHAR(128) NOT NULL,
  seq         BIGINT,
  temperature DOUBLE,
  humidity    DOUBLE,
  reported_at DATETIME(3) NOT NULL,
  KEY by_device (device_id, reported_at)
) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;

CREATE TABLE gateway_readings (
  id          BIGINT AUTO_INCREMENT PRIMARY KEY,
  message_key VARCHAR(64) CHARACTER SET ascii NOT NULL,
  item_index  INT NOT NULL,
  gateway_id  VARCHAR(128) NOT NULL,
  sensor      VARCHAR(128) NOT NULL,
  value       DOUBLE,
  reported_at DATETIME(3) NOT NULL,
  UNIQUE KEY once (message_key, item_index),
  KEY by_sensor (gateway_id, sensor, reported_at)
) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;

CREATE TABLE device_events (
  id          BIGINT AUTO_INCREMENT PRIMARY KEY,
  message_key VARCHAR(64) CHARACTER SET ascii NOT NULL UNIQUE,
  device_id   VARCHAR(128) NOT NULL,
  event_type  VARCHAR(64) NOT NULL,
  data        JSON,
  reported_at DATETIME(3) NOT NULL,
  KEY by_device (device_id, reported_at)
) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;

-- The binary collation keeps meter-a and METER-A apart, as MQTT does.
CREATE TABLE device_status (
  device_id   VARCHAR(128) PRIMARY KEY,
  data        JSON,
  reported_at DATETIME(3) NOT NULL
) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;

CREATE TABLE device_command_replies (
  id          BIGINT AUTO_INCREMENT PRIMARY KEY,
  message_key VARCHAR(64) CHARACTER SET ascii NOT NULL UNIQUE,
  command_id  VARCHAR(128) NOT NULL,
  device_id   VARCHAR(128) NOT NULL,
  data        JSON,
  received_at DATETIME(3) NOT NULL,
  KEY by_command (command_id)
) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;

-- For logins.conf. With a binary name, neither METER-7 nor a name with a trailing space finds the row of meter-7.
CREATE TABLE mqtt_user (
  username      VARBINARY(128) PRIMARY KEY,
  password_hash CHAR(64) NOT NULL,
  salt          VARCHAR(64) NOT NULL,
  is_superuser  BOOLEAN NOT NULL DEFAULT FALSE
);

CREATE TABLE device_online (
  device_id  VARCHAR(128) PRIMARY KEY,
  online     BOOLEAN NOT NULL,
  address    VARCHAR(64),
  reason     VARCHAR(64),
  changed_at DATETIME(3) NOT NULL
) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;
