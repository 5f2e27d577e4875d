import MediaToolCLI

MediaTool.main()
