-- A store as the first release left it. Later releases must open it; never regenerate it.
SET foreign_key_checks = 0;
CREATE TABLE `mcp_task_backup_parts` (
  `backup_id` bigint(20) unsigned NOT NULL,
  `part` int(11) NOT NULL,
  `content` mediumblob NOT NULL,
  PRIMARY KEY (`backup_id`,`part`),
  CONSTRAINT `mcp_task_backup_parts_ibfk_1` FOREIGN KEY (`backup_id`) REFERENCES `mcp_task_backups` (`id`) ON DELETE CASCADE
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
INSERT INTO `mcp_task_backup_parts` VALUES
(1,0,0x7B22666F726D6174223A226D63702D7461736B73222C2276657273696F6E223A312C226F726967696E223A223736623336626637303638383131663262656265303266633030303030303031222C2270726F6A656374223A2264656661756C74222C22637265617465645F6174223A22323032372D30312D30325430383A34323A33382E3133313330385A222C227461736B73223A5B7B226964223A342C2275756964223A2232316238386532392D386233382D343930652D623361362D373031333565646235663564222C227469746C65223A2262726F6B656E222C226465736372697074696F6E223A2264222C2274797065223A2261695F7461736B222C22737461747573223A226661696C6564222C22637265617465645F6279223A226D63702D7461736B73222C22637265617465645F62795F74797065223A226169222C22706172656E745F7461736B5F6964223A6E756C6C2C226475655F64617465223A6E756C6C2C22637265617465645F6174223A22323032372D30312D30325430383A34323A33372E3838393937345A222C22757064617465645F6174223A22323032372D30312D30325430383A34323A33382E3036363531395A222C22636F6D706C657465645F6174223A6E756C6C2C226D65746164617461223A7B7D2C227072696F72697479223A322C226C6162656C73223A5B5D2C226E6F746573223A6E756C6C2C22766572696669636174696F6E5F6372697465726961223A6E756C6C2C2272656C617465645F66696C6573223A5B5D2C22646F635F6964223A22706C616E2D32303237303130322D6331623732323834227D5D2C22726573756C7473223A5B7B226964223A332C227461736B5F6964223A342C2261737369676E6D656E745F6964223A6E756C6C2C226578656375746F72223A226D63702D7461736B73222C226578656375746F725F74797065223A22636C61756465222C226D6F64656C5F6E616D65223A6E756C6C2C2272657175657374223A6E756C6C2C22726573706F6E7365223A22776879222C22746F6B656E735F696E707574223A6E756C6C2C22746F6B656E735F6F7574707574223A6E756C6C2C22636F73745F757364223A6E756C6C2C22737461747573223A226572726F72222C226572726F725F6D657373616765223A6E756C6C2C226475726174696F6E5F6D73223A6E756C6C2C22637265617465645F6174223A22323032372D30312D30325430383A34323A33385A227D5D7D);
CREATE TABLE `mcp_task_backups` (
  `id` bigint(20) unsigned NOT NULL AUTO_INCREMENT,
  `project` varchar(100) NOT NULL,
  `created_at` datetime(6) NOT NULL,
  `created_by` varchar(255) NOT NULL,
  `reason` text NOT NULL,
  `tasks` int(11) NOT NULL,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB AUTO_INCREMENT=2 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
INSERT INTO `mcp_task_backups` VALUES
(1,'default','2027-01-02 08:42:38.131308','mcp-tasks (testkit on vm, pid 19720)','delete #4 \"broken\"',1);
CREATE TABLE `mcp_task_claims` (
  `task_id` bigint(20) unsigned NOT NULL,
  `project` varchar(100) NOT NULL,
  `process` varchar(36) NOT NULL,
  `holder` varchar(255) NOT NULL,
  `expires_ms` bigint(20) NOT NULL,
  `released` tinyint(1) NOT NULL,
  PRIMARY KEY (`task_id`),
  KEY `mcp_claims_by_expiry` (`project`,`expires_ms`),
  CONSTRAINT `mcp_task_claims_ibfk_1` FOREIGN KEY (`task_id`) REFERENCES `tasks` (`id`) ON DELETE CASCADE
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
INSERT INTO `mcp_task_claims` VALUES
(2,'default','6dd3c3ad-6477-4177-a07d-4a6d5815077b','mcp-tasks (testkit on vm, pid 19720)',1,1);
CREATE TABLE `mcp_task_dependencies` (
  `task_id` bigint(20) unsigned NOT NULL,
  `depends_on_id` bigint(20) unsigned NOT NULL,
  PRIMARY KEY (`task_id`,`depends_on_id`),
  KEY `mcp_dependents` (`depends_on_id`,`task_id`),
  CONSTRAINT `mcp_task_dependencies_ibfk_1` FOREIGN KEY (`task_id`) REFERENCES `tasks` (`id`) ON DELETE CASCADE,
  CONSTRAINT `mcp_task_dependencies_ibfk_2` FOREIGN KEY (`depends_on_id`) REFERENCES `tasks` (`id`) ON DELETE CASCADE
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
INSERT INTO `mcp_task_dependencies` VALUES
(2,1),
(3,2);
CREATE TABLE `mcp_task_documents` (
  `project` varchar(100) NOT NULL,
  `doc_id` varchar(255) NOT NULL,
  `created_by` varchar(100) NOT NULL,
  `created_at` datetime(6) NOT NULL,
  `updated_at` datetime(6) NOT NULL,
  `content` mediumtext NOT NULL,
  PRIMARY KEY (`project`,`doc_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
INSERT INTO `mcp_task_documents` VALUES
('default','plan-20270102-c1b72284','mcp-tasks','2027-01-02 08:42:37.889974','2027-01-02 08:42:37.889974','# Plan: done\n\n## Tasks\n\n- #1 done\n- #2 running\n- #3 waiting\n- #4 broken\n');
CREATE TABLE `mcp_task_log` (
  `id` bigint(20) unsigned NOT NULL AUTO_INCREMENT,
  `project` varchar(100) NOT NULL,
  `created_at` datetime(6) NOT NULL,
  `who` varchar(255) NOT NULL,
  `task_id` bigint(20) unsigned DEFAULT NULL,
  `summary` text NOT NULL,
  PRIMARY KEY (`id`),
  KEY `mcp_log_by_time` (`project`,`created_at`),
  KEY `mcp_log_by_task` (`task_id`,`created_at`)
) ENGINE=InnoDB AUTO_INCREMENT=17 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
INSERT INTO `mcp_task_log` VALUES
(1,'default','2027-01-02 08:42:37.889974','mcp-tasks (testkit on vm, pid 19720)',NULL,'Started plan plan-20270102-c1b72284: done'),
(2,'default','2027-01-02 08:42:37.889974','mcp-tasks (testkit on vm, pid 19720)',1,'Created \"done\"'),
(3,'default','2027-01-02 08:42:37.889974','mcp-tasks (testkit on vm, pid 19720)',2,'Created \"running\"'),
(4,'default','2027-01-02 08:42:37.889974','mcp-tasks (testkit on vm, pid 19720)',3,'Created \"waiting\"'),
(5,'default','2027-01-02 08:42:37.889974','mcp-tasks (testkit on vm, pid 19720)',4,'Created \"broken\"'),
(6,'default','2027-01-02 08:42:37.889974','mcp-tasks (testkit on vm, pid 19720)',NULL,'Split plan plan-20270102-c1b72284 into 4 tasks'),
(7,'default','2027-01-02 08:42:37.946780','mcp-tasks (testkit on vm, pid 19720)',1,'Moved \"done\" from pending to completed: r'),
(8,'default','2027-01-02 08:42:37.976557','mcp-tasks (testkit on vm, pid 19720)',2,'Assigned \"running\" to old (human)'),
(9,'default','2027-01-02 08:42:37.997333','mcp-tasks (testkit on vm, pid 19720)',2,'Assigned \"running\" to new (claude)'),
(10,'default','2027-01-02 08:42:38.022926','mcp-tasks (testkit on vm, pid 19720)',2,'Moved \"running\" from pending to in_progress'),
(11,'default','2027-01-02 08:42:38.047335','mcp-tasks (testkit on vm, pid 19720)',2,'Stored a result (partial) by e: half'),
(12,'default','2027-01-02 08:42:38.066519','mcp-tasks (testkit on vm, pid 19720)',4,'Moved \"broken\" from pending to failed: why'),
(13,'default','2027-01-02 08:42:38.078189','mcp-tasks (testkit on vm, pid 19720)',5,'Created \"by hand\"'),
(14,'default','2027-01-02 08:42:38.091582','mcp-tasks (testkit on vm, pid 19720)',6,'Created \"done part\"'),
(15,'default','2027-01-02 08:42:38.098365','mcp-tasks (testkit on vm, pid 19720)',6,'Moved \"done part\" from pending to completed: r'),
(16,'default','2027-01-02 08:42:38.131308','mcp-tasks (testkit on vm, pid 19720)',4,'Deleted \"broken\"; it is in backup 1');
CREATE TABLE `mcp_task_projects` (
  `project` varchar(100) NOT NULL,
  PRIMARY KEY (`project`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
INSERT INTO `mcp_task_projects` VALUES
('default');
CREATE TABLE `mcp_task_store` (
  `id` int(11) NOT NULL,
  `origin` char(32) NOT NULL,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
INSERT INTO `mcp_task_store` VALUES
(1,'76b36bf7068811f2bebe02fc00000001');
CREATE TABLE `mcp_task_versions` (
  `id` bigint(20) unsigned NOT NULL AUTO_INCREMENT,
  `version_id` bigint(20) NOT NULL,
  `is_applied` tinyint(1) NOT NULL,
  `tstamp` datetime DEFAULT current_timestamp(),
  PRIMARY KEY (`id`)
) ENGINE=InnoDB AUTO_INCREMENT=5 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
INSERT INTO `mcp_task_versions` VALUES
(1,0,1,'2027-01-02 08:42:37'),
(2,1,1,'2027-01-02 08:42:37'),
(3,2,1,'2027-01-02 08:42:37'),
(4,3,1,'2027-01-02 08:42:37');
CREATE TABLE `task_assignments` (
  `id` bigint(20) unsigned NOT NULL AUTO_INCREMENT,
  `task_id` bigint(20) unsigned NOT NULL,
  `assignee` varchar(100) NOT NULL,
  `assignee_type` enum('human','ollama','claude','anthropic_api') NOT NULL,
  `model_name` varchar(100) DEFAULT NULL,
  `assigned_by` varchar(100) NOT NULL,
  `assigned_by_type` enum('human','ai') NOT NULL DEFAULT 'ai',
  `status` enum('pending','accepted','rejected','in_progress','completed') NOT NULL DEFAULT 'pending',
  `assigned_at` datetime(6) DEFAULT current_timestamp(6),
  `accepted_at` datetime(6) DEFAULT NULL,
  `completed_at` datetime(6) DEFAULT NULL,
  `notes` mediumtext DEFAULT NULL,
  PRIMARY KEY (`id`),
  KEY `mcp_assignments_of_task` (`task_id`),
  CONSTRAINT `task_assignments_ibfk_1` FOREIGN KEY (`task_id`) REFERENCES `tasks` (`id`) ON DELETE CASCADE
) ENGINE=InnoDB AUTO_INCREMENT=3 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_unicode_ci;
INSERT INTO `task_assignments` VALUES
(1,2,'old','human',NULL,'mcp-tasks','ai','rejected','2027-01-02 08:42:37.000000',NULL,NULL,NULL),
(2,2,'new','claude','m','mcp-tasks','ai','in_progress','2027-01-02 08:42:37.000000','2027-01-02 08:42:38.000000',NULL,'n');
CREATE TABLE `task_results` (
  `id` bigint(20) unsigned NOT NULL AUTO_INCREMENT,
  `task_id` bigint(20) unsigned NOT NULL,
  `assignment_id` bigint(20) unsigned DEFAULT NULL,
  `executor` varchar(100) NOT NULL,
  `executor_type` enum('human','ollama','claude','anthropic_api') NOT NULL,
  `model_name` varchar(100) DEFAULT NULL,
  `request` mediumtext DEFAULT NULL,
  `response` mediumtext DEFAULT NULL,
  `tokens_input` int(10) unsigned DEFAULT NULL,
  `tokens_output` int(10) unsigned DEFAULT NULL,
  `cost_usd` decimal(10,6) DEFAULT NULL,
  `status` enum('success','error','partial') NOT NULL DEFAULT 'success',
  `error_message` mediumtext DEFAULT NULL,
  `duration_ms` int(10) unsigned DEFAULT NULL,
  `created_at` datetime(6) DEFAULT current_timestamp(6),
  PRIMARY KEY (`id`),
  KEY `mcp_results_of_task` (`task_id`),
  CONSTRAINT `task_results_ibfk_1` FOREIGN KEY (`task_id`) REFERENCES `tasks` (`id`) ON DELETE CASCADE
) ENGINE=InnoDB AUTO_INCREMENT=5 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_unicode_ci;
INSERT INTO `task_results` VALUES
(1,1,NULL,'mcp-tasks','claude',NULL,NULL,'r',NULL,NULL,NULL,'success',NULL,NULL,'2027-01-02 08:42:37.000000'),
(2,2,2,'e','claude',NULL,NULL,'half',7,NULL,0.000015,'partial',NULL,NULL,'2027-01-02 08:42:38.000000'),
(4,6,NULL,'mcp-tasks','claude',NULL,NULL,'r',NULL,NULL,NULL,'success',NULL,NULL,'2027-01-02 08:42:38.000000');
CREATE TABLE `tasks` (
  `id` bigint(20) unsigned NOT NULL AUTO_INCREMENT,
  `uuid` varchar(36) NOT NULL,
  `title` varchar(255) NOT NULL,
  `description` mediumtext DEFAULT NULL,
  `type` enum('human_task','ai_task','mixed') NOT NULL DEFAULT 'ai_task',
  `status` enum('pending','in_progress','completed','failed','cancelled') NOT NULL DEFAULT 'pending',
  `created_by` varchar(100) NOT NULL,
  `created_by_type` enum('human','ai') NOT NULL DEFAULT 'ai',
  `parent_task_id` bigint(20) unsigned DEFAULT NULL,
  `due_date` datetime DEFAULT NULL,
  `created_at` datetime(6) DEFAULT current_timestamp(6),
  `updated_at` datetime(6) DEFAULT current_timestamp(6) ON UPDATE current_timestamp(6),
  `completed_at` datetime(6) DEFAULT NULL,
  `metadata` longtext CHARACTER SET utf8mb4 COLLATE utf8mb4_bin DEFAULT NULL CHECK (json_valid(`metadata`)),
  `project` varchar(100) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin NOT NULL DEFAULT 'default',
  `priority` tinyint(4) NOT NULL DEFAULT 2,
  `labels` text DEFAULT NULL,
  `notes` mediumtext DEFAULT NULL,
  `verification_criteria` mediumtext DEFAULT NULL,
  `related_files` mediumtext DEFAULT NULL,
  `doc_id` varchar(255) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin DEFAULT NULL,
  `waits_on` bigint(20) unsigned DEFAULT NULL,
  `awaited` tinyint(1) NOT NULL DEFAULT 0,
  PRIMARY KEY (`id`),
  UNIQUE KEY `uuid` (`uuid`),
  KEY `mcp_subtasks` (`parent_task_id`),
  KEY `mcp_newest` (`project`,`created_at`),
  KEY `mcp_queue` (`project`,`status`,`waits_on`,`priority`,`due_date`),
  KEY `mcp_awaited` (`awaited`,`project`,`status`),
  KEY `mcp_waits_on` (`waits_on`),
  CONSTRAINT `mcp_waits_on` FOREIGN KEY (`waits_on`) REFERENCES `tasks` (`id`) ON DELETE SET NULL,
  CONSTRAINT `tasks_ibfk_1` FOREIGN KEY (`parent_task_id`) REFERENCES `tasks` (`id`) ON DELETE SET NULL
) ENGINE=InnoDB AUTO_INCREMENT=7 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_unicode_ci;
INSERT INTO `tasks` VALUES
(1,'4d77d9e8-d5bd-4a70-bbdf-517d912d5d40','done','d','ai_task','completed','mcp-tasks','ai',NULL,NULL,'2027-01-02 08:42:37.889974','2027-01-02 08:42:37.946780','2027-01-02 08:42:37.946780','{}','default',2,NULL,NULL,NULL,NULL,'plan-20270102-c1b72284',NULL,0),
(2,'97e1a014-a4e7-4457-89d9-334c0f0c1aa8','running','d','ai_task','in_progress','mcp-tasks','ai',NULL,NULL,'2027-01-02 08:42:37.889974','2027-01-02 08:42:38.022926',NULL,'{}','default',2,NULL,'n','v','[{\"path\":\"a\",\"type\":\"CREATE\"}]','plan-20270102-c1b72284',NULL,1),
(3,'547b0a9b-db7a-44e0-9d2f-d43a41e3f080','waiting','d','ai_task','pending','mcp-tasks','ai',NULL,NULL,'2027-01-02 08:42:37.889974','2027-01-02 08:42:37.889974',NULL,'{}','default',2,NULL,NULL,NULL,NULL,'plan-20270102-c1b72284',2,0),
(5,'606dee58-3419-4ae7-b22e-ba7b6beeb060','by hand',NULL,'ai_task','pending','mcp-tasks','ai',3,'2045-07-01 12:00:00','2027-01-02 08:42:38.078189','2027-01-02 08:42:38.078189',NULL,'{}','default',0,'[\"x\"]',NULL,NULL,NULL,NULL,NULL,0),
(6,'60280571-0fd9-4f6d-a5bc-6645cc288da8','done part',NULL,'ai_task','completed','mcp-tasks','ai',2,NULL,'2027-01-02 08:42:38.091582','2027-01-02 08:42:38.098365','2027-01-02 08:42:38.098365','{}','default',2,NULL,NULL,NULL,NULL,NULL,NULL,0);
SET foreign_key_checks = 1;
